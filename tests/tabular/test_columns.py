"""Columns as people really write them: their types, their values, and leaks of the label."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.own_data import cows_and_camels
from irm_core import InputError, RunConfig, Store, datasets, from_arrays, train
from irm_core.config.command import train_command
from irm_core.runs.run import run_id
from tests.datasets.made_up import images
from tests.tabular.patients import config, contents, frame, load

COUNTS = np.arange(120) * 37 + 200


def read(saved, cells, options=None, **fields):
    """A column's treatment, and its numbers if it gives any."""
    asked = config(saved(frame(x=np.resize(cells, 120)), **options or {}), **fields)
    rows = datasets.get("table").prepared(asked).rows
    numbers = dict(zip(rows.number_names, rows.numbers.T, strict=True))
    return dict(contents(asked).columns)["x"], numbers.get("x")


@pytest.mark.parametrize(
    "written",
    [
        lambda n: f"{n} mg/dl",
        lambda n: f"{n}kg",
        lambda n: f"${n:,}",
        lambda n: f"{n:,.2f}",
        lambda n: f"{n:,.2f} €".translate(str.maketrans(",.", ".,")),
        lambda n: f"{n:,}".replace(",", "\u202f"),
        lambda n: f"CHF {n:,}".replace(",", "'"),
    ],
)
def test_units_currencies_and_thousands_marks_leave_the_number(saved, written):
    assert read(saved, list(map(written, COUNTS)))[1].tolist() == COUNTS.tolist()


def test_bookkeepers_negative_numbers(saved):
    assert read(saved, ["2.5-", "(1.5)", "3.5"])[1][:3].tolist() == [-2.5, -1.5, 3.5]


def test_a_point_marks_thousands_only_beside_decimal_commas(saved):
    cells = ["1.374", "175", "2.050"]
    assert read(saved, cells, {"sep": ";", "decimal": ","})[1][:3].tolist() == [1374, 175, 2050]
    assert read(saved, cells)[1][:3].tolist() == [1.374, 175, 2.05]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["1970-01-02 18:00:00 UTC"], 1.75),
        (["1970-01-02 6:00 PM"], 1.75),
        (["1970-01-02T20:00:00+02:00"], 1.75),
        (["1/14/1970 6:00"], 13.25),
        (["14.01.1970, 6:00 PM"], 13.75),
        (["Jan 2, 1970 6:00 PM"], 1.75),
        (["6:00 PM", "13:05:00"], 0.75),
        (["9999-12-31", "2024-01-01"], np.nan),
        (["12/31/9999", "01/01/2024"], np.nan),
        (["0001-01-01 00:00:00", "2024-01-01"], np.nan),
    ],
)
def test_dates_keep_their_times_and_lose_their_placeholders(saved, cells, days):
    assert read(saved, cells)[1][0] == pytest.approx(days, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "fields", "values"),
    [
        (["007", "120", "045"], {}, 3),
        ([*["250", "101.5", "412"] * 13, "V12", "E805"], {}, 5),
        (["1448", "704"], {"types": {"X": "code"}}, 2),
        (["1st", "2nd", "3rd"], {}, 3),
        (["M", "F", "m", "F", "M"], {}, 2),
    ],
)
def test_codes_get_an_input_each(saved, cells, fields, values):
    treatment, _ = read(saved, cells, held_out="none", **fields)
    assert treatment.startswith(f"code, with an input for each of {values} values")


@pytest.mark.parametrize(
    ("cells", "kind", "treatment"),
    [
        (["007", "120"], "number", "number, scaled"),
        (range(120), "number", "number, scaled"),
        (["red", "blue"], "text", "text, as 2 words"),
        (["20240131", "20240201"], "date", "date, as scaled days"),
        ([1.5, 2.5], "id", "left out, as you asked"),
    ],
)
def test_a_given_type_overrules_the_guess(saved, cells, kind, treatment):
    assert read(saved, cells, types=f"x={kind}")[0] == treatment


@pytest.mark.parametrize(
    ("cells", "fields", "cause"),
    [
        (["45%", "45"], {}, "'45%'.*same unit"),
        ([f"{n} {'kg' if n % 2 else 'lb'}" for n in COUNTS], {}, "same unit"),
        (["02/17/56", "02/17/84"], {}, "no century. Write dates as"),
        (["17-Feb-72"], {}, "no century"),
        (["1,250", "300"], {"types": "x=number"}, "decimal or mark thousands"),
        ([*map(str, range(119)), "high"], {}, "--types 'x=code'"),
        (["red"], {"types": "x=number"}, "not a number"),
        ([1], {"types": "y=code"}, "no column 'y'"),
        ([1], {"types": "x=word"}, "Choose from: number, code"),
        ([1], {"types": "x=code,x=number"}, "once for each column"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(saved, cells, fields, cause):
    with pytest.raises(InputError, match=cause):
        read(saved, cells, **fields)


def test_types_survive_the_store_and_the_command_line(saved):
    run = train(config(saved(frame(**{"a, b": COUNTS % 5})), types={"a, b": "code"}))
    assert Store().get(run.id).config.types == ("a, b=code",)
    assert """--types '"a, b=code"'""" in train_command(run.config)


def test_labels_in_two_cases_are_joined_and_a_second_label_name_is_pointed_out(saved):
    rows = frame(target=np.resize(["y", "n", "Y", "y", "n"], 120))
    found = contents(config(saved(rows.rename(columns={"disease": "labels"})), label=None))
    assert "Labels: n (48), y (72)" in found.summary
    assert "'target' is taken as the label, but 'labels' could be meant" in found.notes[0]
    assert "read 'Y' as 'y'" in found.notes[1]


def test_a_measurement_is_no_label_unless_the_user_says_so(saved):
    grams = config(saved(frame(disease=3000 + 25 * (np.arange(120) % 40))))
    with pytest.raises(InputError, match=r"looks like a measurement.*disease=code"):
        load(grams)
    assert load(grams.with_values(types="disease=code")).classes == 40
    assert load(config(saved(frame(disease=1 + np.arange(120) % 40)))).classes == 40


def test_rare_environments_can_be_skipped_and_there_may_be_many(saved):
    sites = [f"state {n % 51:02}" for n in range(510)] + ["dune"] * 2
    run = train(config(saved(frame(512, hospital=sites)), skip_incomplete=True))
    assert len(run.score.domains) == 51 and "Skipped 2 rows of dune" in run.message


@pytest.mark.parametrize(
    "coding",
    [{"no": 0, "yes": 1}, {"no": 7.5, "yes": -2}, {"no": "well", "yes": "ill"}, {"yes": "x"}],
)
def test_the_label_in_another_coding_is_left_out_unless_it_is_given_a_type(saved, coding):
    rows = frame()
    asked = config(saved(rows.assign(status=rows.disease.map(coding))))
    assert "the label in another form" in dict(contents(asked).columns)["status"]
    inputs = images(load(asked).train[0])
    assert inputs[:, inputs.any(dim=0)].equal(images(load(config(saved(rows))).train[0]))
    assert "gives the label away" in contents(asked.with_values(types="status=code")).notes[0]


def test_flags_for_all_classes_are_the_label_but_one_flag_is_a_feature(saved):
    rows = frame(disease=np.resize(["cat", "cow", "hen", "hen"], 120))
    rows = rows.join(pd.get_dummies(rows.disease, dtype=int))
    assert "coding: 'cat', 'cow', 'hen'" in contents(config(saved(rows))).notes[-1]
    alone = contents(config(saved(rows), drop=["cat", "cow"]))
    assert dict(alone.columns)["hen"] == "number, scaled"


@pytest.mark.parametrize("form", [np.asarray, lambda x: pd.DataFrame(x).add_prefix("c")])
def test_leaks_are_found_at_any_width(form, monkeypatch):
    monkeypatch.setattr("irm_core.datasets.tabular.arrays._MOST_READ_AS_TEXT", 10)
    x, y = np.random.default_rng(0).normal(size=(200, 512)), np.arange(200) // 3 % 2
    x[:, 400], x[:, 500] = y, x[:, 500] + 4 * y
    asked = RunConfig.of_dataset("table", from_arrays(form(x), y, environment=np.arange(200) % 3))
    near, copy = contents(asked).notes
    assert "500' alone gives the label away" in near and "400'" in copy
    assert images(load(asked).train[0]).any(dim=0).logical_not().nonzero().tolist() == [[400]]


def test_a_near_leak_stays_with_a_warning_also_if_it_is_only_in_being_filled(saved):
    rows = frame(600)
    slips = np.arange(600) % 25 == 0
    returned = (rows.disease == "yes") | slips
    rows = rows.assign(returned=returned, delay=rows.pressure.sample(frac=1).where(returned))
    found = contents(config(saved(rows)))
    assert sorted(note[:45] for note in found.notes) == [
        "Column 'returned' alone gives the label away ",
        "Whether column 'delay' is filled gives the la",
    ]
    assert "left out" not in dict(found.columns)["returned"]


def test_without_scaling_numbers_stay_as_they_are_and_gaps_get_the_mean(saved):
    rows = frame()
    rows.loc[rows.hospital == "west", "pressure"] = None
    data = load(config(saved(rows), scaling="none"))
    trained = torch.cat([images(part)[:, 0] for part in data.train])
    assert np.isin(trained, rows.pressure.to_numpy(np.float32)).all()
    assert images(data.test.domains["west"])[0, 0] == pytest.approx(trained.mean())
    assert run_id(config(saved(rows), scaling="standard")) == run_id(config(saved(rows)))


def test_linear_erm_without_scaling_fails_the_linear_unit_test_as_its_authors_does():
    fields = {"network": "linear", "scaling": "none", "held_out": "none"}
    asked = RunConfig.of_dataset("table", cows_and_camels(0, 1_000), **fields)
    run = train(asked)
    assert 0.38 < 1 - run.avg_acc < 0.55
    assert sum(weight.numel() for weight in run.load_model().parameters()) == 11
    with pytest.raises(InputError, match="linear has no weights to train"):
        train(asked.with_values(method="bloc-irm"))


def test_new_rows_keep_their_unit_and_unseen_values_are_named(saved, caplog):
    run = train(config(saved(frame(level=[f"{n} mg/dl" for n in COUNTS]))))
    new = pd.DataFrame({"pressure": 120, "sex": ["male", "other", "other", None], "level": 200})
    answers = run.predict(new)
    assert answers.attrs["unseen"] == {"sex": 2}
    assert "'sex' has values that training never saw in 2 rows: 'other'" in caplog.text
    assert run.predict(new.assign(level="200 mg/dL")).equals(answers)
    with pytest.raises(InputError, match="in training it had the unit 'mg/dl'"):
        run.predict(new.assign(level="11 mmol/l"))


def test_a_run_that_6457fde_stored_predicts_as_it_did():
    """Its table has hashed words, and columns that a new run would read in other ways."""
    folder = Path(__file__).parent.parent / "stores" / "6457fde-table"
    (run,) = Store(folder).runs()
    answered = pd.read_csv(folder / "rows.csv", sep=";").answered
    assert run.predict(folder / "rows.csv").probability_yes.tolist() == pytest.approx(
        answered.tolist(), abs=1e-6
    )
    assert answered.nunique() > 6
