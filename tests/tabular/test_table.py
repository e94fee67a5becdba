"""The table dataset: what becomes of each column, and that test rows have no say in it."""

import runpy

import numpy as np
import pandas as pd
import pytest
import torch

from irm_core import InputError, methods, train
from irm_core.runs.run import run_id
from tests.commands import ROOT, irm_lab
from tests.datasets.made_up import images
from tests.tabular.patients import config, contents, frame, load


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(ROOT / "docs/examples/table.py")
    assert found["run"].held_out_acc > 0.7
    assert found["run"].predict(found["new"]).prediction.tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("page", "example"), [("own-table", "table"), ("own-method", "own_network")]
)
def test_the_manual_shows_the_example_that_is_tested(page, example):
    shown = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    assert (ROOT / f"docs/examples/{example}.py").read_text(encoding="utf-8") in shown


def test_semicolons_and_decimal_commas_give_the_same_run(saved):
    plain, german = saved(frame()), saved(frame(), sep=";", decimal=",")
    assert run_id(config(plain)) == run_id(config(german))
    assert images(load(config(plain)).train[0]).equal(images(load(config(german)).train[0]))
    assert run_id(config(saved(frame().replace({"sex": {"male": "m"}})))) != run_id(config(plain))


def test_spellings_of_one_word_are_one_value(saved):
    rows = frame()
    rows.loc[::3, "sex"] = rows.sex.str.upper() + ". "
    assert run_id(config(saved(rows))) == run_id(config(saved(frame())))


def test_numbers_are_scaled_and_filled_from_training_rows_alone(saved):
    rows = frame().astype({"pressure": object})
    rows.loc[::7, "pressure"] = "?"
    data = load(config(saved(rows)))
    trained = torch.cat([images(part)[:, 0] for part in data.train])
    assert trained.mean().abs() < 1e-6 and (trained == 0).any()
    assert trained[trained != 0].std(correction=0) == pytest.approx(1, abs=1e-5)

    rows.loc[rows.hospital == "west", ["pressure", "sex"]] = 9000, "unheard of"
    changed = load(config(saved(rows)))
    assert changed.encoder == data.encoder
    assert images(changed.test.domains["west"])[:, 1:].eq(0).all()
    assert "40 unseen" in dict(contents(config(saved(rows))).columns)["sex"]


def test_each_kind_of_column_has_its_stated_treatment(saved):
    rows, source = frame(), np.random.default_rng(1)
    rows = rows.assign(
        patient_id=source.integers(10**6, size=120),
        number=source.permutation(120) + 1,
        code=[f"x{n}" for n in range(120)],
        seen=pd.date_range("2024-01-01", periods=120).strftime("%d.%m.%Y"),
        remark=[f"felt unwell on day {n}" for n in range(120)],
        empty=None,
        planet="earth",
        domain=source.integers(2, size=120),
        billed=(rows.disease == "yes") * source.uniform(1, 9, 120),
        ward=rows.hospital.str[0],
        secret=1,
    )
    found = contents(config(saved(rows, index=True), drop=["Secret"]))
    expected = dict.fromkeys(["column 1", "patient_id", "number", "code"], "looks like an id") | {
        "seen": "date",
        "remark": "text",
        "empty": "left out",
        "planet": "never varies",
        "domain": "because of its name",
        "secret": "as you asked",
        "disease": "the label",
        "hospital": "the environment",
    }
    treatments = dict(found.columns)
    assert [name for name, words in expected.items() if words not in treatments[name]] == []
    assert [note.split(" away")[0] for note in found.notes] == [
        "Column 'billed' alone gives the label",
        "Column 'ward' alone gives the environment",
        "Left out as ids: 'column 1', 'patient_id', 'number', 'code'.",
    ]
    assert "120 rows of 62 inputs" in found.summary


@pytest.mark.parametrize(
    "form",
    ["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT00:00"],
)
def test_dates_are_the_same_days_however_they_are_written(saved, form):
    days = pd.date_range("2024-01-01", periods=120)
    written, usual = (load(config(saved(frame(seen=d)))) for d in (days.strftime(form), days))
    assert images(written.train[0]).equal(images(usual.train[0]))


@pytest.mark.parametrize(
    ("columns", "fields", "cause"),
    [
        ({}, {"label": None}, r"no column 'label'.*'disease'.*--label"),
        ({}, {"environment": None}, "--environment.*--attribute"),
        ({}, {"attribute": "sex"}, "not both"),
        ({}, {"label": "hospital"}, "two roles"),
        ({}, {"drop": ["age"]}, "no column 'age'"),
        ({}, {"drop": ["sex", "pressure"]}, "no column left"),
        ({}, {"held_out": "West"}, "Did you mean west"),
        ({}, {"train_betas": (0.1, 0.2)}, "no training β"),
        ({}, {"network": "convnet"}, "takes images"),
        ({}, {"backbone": "resnet50"}, "backbone for a table"),
        ({"disease": "no"}, {}, "needs 2 to"),
        ({"disease": [None, *["no", "yes"] * 59, "no"]}, {}, "row 2.*--skip-incomplete"),
        ({"pressure": ["high", *range(119)]}, {}, "row 2 of column 'pressure' holds 'high'"),
        ({"pressure": [1e300, *range(119)]}, {}, "too large"),
        ({"seen": "01/02/2024"}, {}, "the day or the month"),
        ({"phone": [f"555 01{n:02}" for n in range(120)]}, {}, "not a number.*--drop 'phone'"),
        ({"hospital": ["tiny", *["big"] * 119]}, {}, "tiny has too few rows.*--skip-incomplete"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_by_name(saved, columns, fields, cause):
    with pytest.raises(InputError, match=cause):
        load(config(saved(frame(**columns)), **fields))


def test_a_split_column_is_followed_and_a_domain_kept_for_testing_is_held_out(saved):
    rows = frame()
    splits = np.where(rows.index < 90, "train", "test")
    asked = config(saved(rows.assign(split=np.where(rows.hospital == "north", "test", splits))))
    data = load(asked)
    assert asked.resolve().held_out == "north"
    assert [len(part) for part in data.test.domains.values()] == [40, 10, 10]
    assert [len(part) for part in (*data.train, *data.validation.domains.values())] == [
        26,
        26,
        4,
        4,
    ]


def test_with_an_attribute_every_training_row_is_used_unless_betas_are_given(saved):
    rows = frame(400)
    agrees = np.random.default_rng(2).random(400) < 0.8
    rows["scanner"] = np.where((rows.disease == "yes") == agrees, "new", "old")
    asked = config(saved(rows), environment=None, attribute="scanner", drop=["hospital"])
    data = load(asked)
    parts = [*data.train, data.validation.agree, data.validation.disagree]
    assert sum(map(len, [*parts, data.test.agree, data.test.disagree])) == 400
    assert data.input_shape == (3,)
    assert asked.resolve().train_betas == pytest.approx((0.2, 0.2), abs=0.07)
    assert asked.resolve().resolve() == asked.resolve()
    cells = train(asked).cells
    assert {(cell["label"], cell["group"]) for cell in cells} == {
        (label, group) for label in ("no", "yes") for group in ("new", "old")
    }

    drawn = asked.with_values(train_betas=(0.1, 0.5), environment_size=20)
    assert load(drawn).drawn_betas == (0.1, 0.5)
    assert asked.with_values(whole_split=False).resolve().resolve().train_betas == (0.1, 0.2)
    with pytest.raises(InputError, match="--whole-split false"):
        drawn.with_values(whole_split=True).resolve()


def test_predictions_need_only_the_run_and_give_its_accuracy(saved):
    rows = frame(seen=pd.date_range("2024-01-01", periods=120))
    rows.loc[::5, "pressure"] = None
    run = train(config(path := saved(rows), steps=40))
    path.unlink()
    new = rows[rows.hospital == "west"].iloc[::-1, ::-1]
    answers = run.predict(new.drop(columns=["disease", "hospital"]))
    assert (answers.prediction == new.disease).mean() == run.held_out_acc
    assert (answers.probability_yes > 0.5).equals(answers.prediction == "yes")
    assert run.predict(new.head(1)).prediction.equals(answers.prediction.head(1))
    with pytest.raises(InputError, match="no column 'sex'"):
        run.predict(new.drop(columns="sex"))


@pytest.mark.parametrize("method", sorted(methods.BUILT_IN.keys() - {"grayscale"}))
def test_every_method_trains_on_a_table(saved, method):
    short = {name: 2 for name in config("x", method=method).declared_settings() if "_steps" in name}
    assert train(config(saved(frame()), method=method, settings=short)).status == "finished"


def test_the_commands_show_what_was_read_and_hold_out_each_environment(saved):
    rows = frame(**{"fee, net": 2.5, "bed": np.arange(120) % 7})
    flags = ["--data", saved(rows), "--label", "disease", "--environment", "hospital"]
    flags += ["--drop", '"fee, net"', "--drop", "bed"]
    (found,) = irm_lab("data", *flags, "--json").json
    assert (found["name"], found["ready"]) == ("table", True)
    flags += ["--dataset", "table", "--method", "erm", "--steps", 2]
    assert "120 rows of 3 inputs" in irm_lab("train", *flags).err
    runs = irm_lab("sweep", *flags, "--leave-one-out", "--json").json
    assert [run["config"]["held_out"] for run in runs] == ["north", "south", "west"]
    assert runs[0]["config"]["drop"] == ["bed", "fee, net"]
