"""irm-lab compare --leave-one-out, and the model that it recommends."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from irm_core import InputError, Method, Store, compare, explain, from_arrays, register
from irm_core.datasets.table import EXAMPLE
from irm_core.scores.across_sites import SiteScore, difference
from irm_core.scores.headlines import fits
from irm_core.ui import state
from irm_core.ui.forms.data_table import EXAMPLE_CHOICES
from tests.commands import irm_lab
from tests.pages import charts, frames, open_page, press, words
from tests.tables.test_tables import workbook
from tests.tabular.patients import ROLES, frame

FLAGS = ["--dataset", "table", "--label", "disease", "--environment", "hospital", "--leave-one-out"]
TINY = {"steps": 5, "hidden": 4, "seeds": [0, 1]}


def saved(table, folder, name="patients.csv"):
    table.to_csv(folder / name, index=False)
    return str(folder / name)


def compared(path, names=None, **more):
    return compare(names, leave_one_out=True, dataset="table", data=path, **ROLES | TINY | more)


def test_a_cue_that_reverses_is_dropped_named_and_not_asked_for(tmp_path):
    command = ["compare", *FLAGS, "--data", EXAMPLE, "--methods", "logistic,majority,stable"]
    logistic, majority, stable = (first := irm_lab(*command, "--json")).json
    assert [own["recommended"] for own in first.json] == [False, False, True]
    assert logistic["worst_held_out_acc"] == logistic["by_held_out"]["West"] < 0.5
    assert stable["worst_held_out_acc"] > 0.65 and majority["auc"] == pytest.approx(0.5)
    assert stable["differences"]["held_out_acc"]["low"] > 0 and logistic["differences"] == {}
    assert stable["headline"].startswith("Use logistic regression without ward: it averages")
    assert fits(stable["headline"])

    again = irm_lab(*command)
    assert "every trial and run is done" in again.err and "seed 0" not in again.err
    assert f"irm-lab predict {stable['model']}" in again.out and "collapsed" not in again.out
    columns = irm_lab("explain", stable["model"], "--json").json
    assert [own["column"] for own in columns if own["unstable"]] == ["ward"]
    assert columns[0]["column"] == "age"

    new = pd.read_csv(EXAMPLE).head(3).drop(columns="ward").iloc[:, ::-1]
    new = new.assign(patient_id=["007", "=1+1", "x"], remark="none")
    done = irm_lab("predict", stable["model"], saved(new, tmp_path), "--out", tmp_path / "out.csv")
    answers = pd.read_csv(tmp_path / "out.csv", dtype={"patient_id": str})
    assert done.status == 0 and answers.patient_id.tolist() == ["007", "'=1+1", "x"]
    assert list(answers)[1:] == ["prediction", "probability_no", "probability_yes"]


def test_without_a_cue_the_first_method_stays_and_its_figures_are_scikit_learns(tmp_path):
    result = compared(saved(table := frame(300), tmp_path))
    records = {own["method"]: own for own in result.to_json()}
    assert ",".join(records) == "logistic,majority,boosting,stable,erm,irmv1,rex,groupdro"
    assert result.recommended == "logistic" and result.model.config.held_out == "none"
    assert (records["logistic"]["seeds"], records["erm"]["seeds"]) == (1, 2)
    for name in ("logistic", "erm"):
        each = []
        for run in map(Store().get, records[name]["runs"]):
            rows = table[table.hospital == run.config.held_out]
            found = run.predict(rows)
            auc = roc_auc_score(rows.disease, found.probability_yes)
            each.append(
                (run.held_out_acc, balanced_accuracy_score(rows.disease, found.prediction), auc)
            )
        keys = ("held_out_acc", "balanced_acc", "auc")
        assert [records[name][key] for key in keys] == pytest.approx(np.mean(each, 0), abs=1e-3)
    assert [row["method"] for row in csv.DictReader(io.StringIO(result.to_csv()))] == list(records)
    assert "west" in result.to_markdown() and "west" not in result.to_latex().split("toprule")[1]
    assert len(result.plot().data[0].z) == 8


def test_the_held_out_labels_change_only_the_scores(tmp_path):
    table, found = frame(150), []
    other = table.disease.where(
        table.hospital != "west", table.disease.map({"no": "yes", "yes": "no"})
    )
    for name, own in (("a.csv", table), ("b.csv", table.assign(disease=other))):
        result = compared(saved(own, tmp_path, name), ["logistic", "boosting", "stable", "rex"])
        runs = [r for e in result.entries for r in e.runs if r.config.held_out == "west"]
        found.append(([r.digests["weights.safetensors"] for r in runs], runs[0].held_out_acc))
        found[-1] += (explain(runs[0]).to_dict(),)
    (weights, acc, columns), (other_weights, other_acc, other_columns) = found
    assert weights == other_weights and columns == other_columns
    assert acc == pytest.approx(1 - other_acc) and acc > 0.7


def test_a_model_that_learns_nothing_is_not_advised(tmp_path):
    table = frame(150).assign(
        pressure=lambda own: own.pressure.sample(frac=1, random_state=0).values
    )
    assert compared(saved(table, tmp_path), ["logistic", "majority"]).headline.startswith(
        "Expect little"
    )


def test_two_sites_leave_out_the_methods_that_need_several(tmp_path):
    path = saved(frame(90).query("hospital != 'west'"), tmp_path)
    assert [e.method for e in compared(path).entries] == ["logistic", "majority", "boosting", "erm"]
    with pytest.raises(InputError, match="at least 2 training environments; got 1, with one of 2"):
        compared(path, ["rex"])


def test_a_method_that_fails_is_reported_and_never_chosen(tmp_path):
    @register
    class Broken(Method):
        name = "broken"

    result = compared(saved(frame(), tmp_path), ["broken", "logistic"])
    assert result.recommended == "logistic" and "broken without north, seed 0" in result.problems[0]
    assert result.to_json()[0]["held_out_acc"] is None and "6 of 6 failed" in str(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"held_out": "west"}, "held out in turn"),
        ({"selection": "oracle"}, "reads the held-out site"),
        ({"by": "speed"}, "Unknown yardstick"),
        ({"by": "auc", "label": "third"}, "exactly two labels"),
    ],
)
def test_refusals(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        compared(saved(frame(third=np.arange(120) // 40), tmp_path), ["logistic"], **options)
    assert not Store().runs()


@pytest.mark.parametrize("rows_each", [1, 8])
def test_equal_methods_are_rarely_told_apart_even_with_repeated_people(rows_each):
    source, clear = np.random.default_rng(0), []

    def method(seeds):
        for site in range(3):
            units = 100 * site + np.arange(40).repeat(rows_each)
            right = (source.random(40) < 0.75) != (source.random((seeds, 40)) < 0.1)
            yield SiteScore.of_answers(right.repeat(rows_each, axis=1), 0 * units, units)

    clear = [not difference([*method(3)], [*method(1)])[1].holds(0) for _ in range(300)]
    assert 0 < np.mean(clear) < 0.07


def test_the_page_goes_from_a_link_to_a_recommendation():
    assert "Try four" in str(open_page("compare", source="sites").get("page_link")[0].proto)
    unnamed = open_page("compare", source="sites", data=EXAMPLE_CHOICES["data"])
    assert "Choose the column with the label" in words(unnamed) and not unnamed.error

    choices = EXAMPLE_CHOICES | {"source": "sites", "methods": "logistic,stable"}
    press(open_page("compare", **choices), "Hold out each site")
    assert state.queue().wait_until_idle(120)
    page = open_page("compare", **choices)
    assert "Use logistic regression without ward" in words(page)
    assert charts(page)[0]["layout"]["xaxis"]["ticktext"] == [
        "Mean",
        "East",
        "North",
        "South",
        "West",
    ]
    assert frames(page)[0].iloc[0].tolist()[::2] == ["ward", "unstable (p < 0.001)"]

    model = next(run for run in Store().runs() if run.config.held_out == "none")
    shown = open_page("run", ["Which columns does it rely on?"], id=model.id)
    assert "does without ward" in words(shown) and not shown.error
    for name in ("runs", "invariance", "compare", "batch_size"):
        assert not open_page(name, runs=model.group_key).error

    Store().delete([next(run.id for run in Store().runs() if run.config.held_out == "West")])
    assert "1 run to train" in words(open_page("compare", **choices))


def test_the_page_does_not_offer_a_guess_as_a_model():
    choices = EXAMPLE_CHOICES | {"source": "sites", "methods": "majority"}
    press(open_page("compare", **choices), "Hold out each site")
    assert state.queue().wait_until_idle(120)
    page = open_page("compare", **choices)
    assert "no model to explain or use" in words(page) and not page.file_uploader


def test_the_page_offers_only_what_can_train(cache):
    (cache / "data").mkdir(parents=True)
    saved(frame(third=np.arange(120) // 40).query("hospital != 'west'"), cache / "data")
    choices = ROLES | {"source": "sites", "data": "patients.csv"}
    page = open_page("compare", **choices)
    offered = page.multiselect("url:methods").options
    assert {"ERM", "XRM"} <= {*offered}
    assert not {"REx", "GroupDRO", "Grayscale (oracle)"} & {*offered}
    assert "AUC" in page.selectbox("url:yardstick").options
    page = open_page("compare", **choices | {"label": "third", "methods": "rex"})
    assert "AUC" not in page.selectbox("url:yardstick").options and not page.error
    linear = open_page("compare", **EXAMPLE_CHOICES, source="sites", network="linear")
    assert {"REx", "BLOC-IRM"} & {*linear.multiselect("url:methods").options} == {"REx"}


def test_arrays_of_images_have_no_columns_to_explain():
    rows = frame(60)
    data = from_arrays(
        np.random.default_rng(0).random((60, 1, 4, 4)), rows.disease, environment=rows.hospital
    )
    done = irm_lab(
        "compare", "--dataset", "table", "--data", data, "--leave-one-out", "--methods", "majority"
    )
    assert "fitted on all sites" in done.out and "explain" not in done.out


def test_new_rows_in_a_workbook_of_two_sheets_can_be_chosen(tmp_path):
    model = compared(saved(table := frame(), tmp_path), ["logistic"]).model
    rows = [list(table), *table.to_numpy().tolist()]
    (path := tmp_path / "new.xlsx").write_bytes(workbook(Old=rows[:9], New=rows[:6]))
    assert "(--sheet NAME)" in irm_lab("predict", model.id, path).err
    assert len(irm_lab("predict", model.id, path, "--sheet", "New", "--json").json) == 5

    page = open_page("run", id=model.id)
    page.file_uploader[0].set_value((path.name, path.read_bytes(), "text/csv")).run()
    assert "(see “Sheet”)" in words(page)
    next(menu for menu in page.selectbox if menu.label == "Sheet").select("New").run()
    assert not page.error and [len(own) for own in frames(page) if "prediction" in own] == [5]
