"""Rows of one person stay together in splits, and count as one in intervals and scans."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import people
from irm_core import InputError, RunConfig, Store, audit, datasets, from_arrays, train
from irm_core.runs.run import run_id
from irm_core.training.recounting import marks_of
from tests.tabular.patients import config, contents, load


def visits(name="patient_nbr", *, move=False, count=150, each=8):
    """Labels are drawn for each person, whom the features identify."""
    source = np.random.default_rng(0)
    person = source.permutation(np.repeat(np.arange(count), each))
    features = source.normal(size=(count, 12))[person] + source.normal(0, 0.1, (len(person), 12))
    site = source.integers(3, size=len(person)) if move else person % 3
    roles = {
        name: 1000 + 7 * person,
        "hospital": np.array(["north", "south", "west"])[site],
        "disease": source.choice(["no", "yes"], count)[person],
    }
    return pd.DataFrame(features.round(2)).add_prefix("m").assign(**roles)


def people_of(*parts):
    return {unit for part in parts for unit in part.units.tolist()}


def test_random_labels_give_chance_accuracy_unless_the_guess_is_turned_off(saved):
    path, long = saved(visits()), {"steps": 150, "hidden": 64, "l2": 0}
    run, leaky = (train(config(path, unit=unit, **long)) for unit in (None, "none"))
    assert "'patient_nbr' repeats: 1,200 rows are of 150" in run.message
    assert all(domain.estimate.interval.holds(0.5) for domain in run.score.domains)
    assert leaky.score.training_accuracy(None) > 0.95

    west = run.score.held_out
    assert west.tally.independent == pytest.approx(50, rel=0.2)
    assert Store().get(run.id).intervals() == run.intervals()
    assert len(set(marks_of(run)["units"])) == 50 + 10 + 10


@pytest.mark.parametrize("grouping", [{}, {"environment": None, "attribute": "hospital"}])
def test_no_one_is_in_two_splits_even_if_people_move(saved, grouping):
    asked = config(saved(visits(move=True)), **grouping)
    labelling = datasets.get("table").prepared(asked).rows.labelling
    assert pd.Series(labelling.splits).groupby(labelling.units.codes).nunique().max() == 1
    if not grouping:
        tested = set(labelling.units.codes[np.array(labelling.splits) == "test"])
        only_there = set(labelling.units.codes) - set(
            labelling.units.codes[labelling.groups.codes < 2]
        )
        assert people_of(*load(asked).test.domains.values()) == tested | only_there
        assert "'west' is tested on new people only" in load(asked).notes[-1]


def test_the_held_out_labels_have_no_say_in_the_split(saved):
    rows = visits(move=True)
    flipped = rows.assign(disease=rows.disease.mask(rows.hospital == "west", "yes"))
    first, second = (load(config(saved(own))) for own in (rows, flipped))
    assert first.encoder == second.encoder


@pytest.mark.parametrize(
    ("name", "is_unit"),
    [("PatientID", True), ("participant", True), ("household_no", True), ("visit", False)],
)
def test_the_unit_is_guessed_from_its_name_or_from_constant_features(saved, name, is_unit):
    assert (dict(contents(config(saved(visits(name)))).columns)[name] == "the unit") == is_unit


@pytest.mark.parametrize("name", ["discharge_type_id", "patient_type_id"])
def test_any_other_repeated_id_is_a_code(saved, name):
    rows = visits().drop(columns="patient_nbr").assign(**{name: np.arange(1200) % 24})
    found = contents(config(saved(rows)))
    assert dict(found.columns)[name] == "code, with an input for each of 24 values"
    assert "(--unit COLUMN)" in found.notes[-1]


def test_the_unit_is_part_of_the_id_but_its_values_are_not(saved):
    rows = visits()
    renamed = rows.assign(patient_nbr="P" + rows.patient_nbr.astype(str))
    assert run_id(config(saved(rows))) == run_id(config(saved(renamed)))
    assert run_id(config(saved(rows))) != run_id(config(saved(rows.drop(columns="patient_nbr"))))


def test_a_users_split_is_kept_with_a_word_on_people_in_both(saved):
    rows = visits().assign(split=np.resize(["train", "train", "test"], 1200))
    asked = config(saved(rows))
    assert "both in training and in testing" in " ".join(contents(asked).notes)
    with pytest.raises(InputError, match="another role"):
        contents(asked.with_values(unit="hospital"))


@pytest.mark.parametrize("form", ["array", "wide frame"])
def test_arrays_have_units_too(form, monkeypatch):
    monkeypatch.setattr("irm_core.datasets.tabular.arrays._MOST_READ_AS_TEXT", 10)
    rows = visits()
    x, unit = rows.iloc[:, :13], None
    if form == "array":
        x, unit = rows.iloc[:, :12].to_numpy(), rows.patient_nbr
    data = from_arrays(x, rows.disease, environment=rows.hospital, unit=unit)
    data = load(RunConfig.of_dataset("table", data))
    assert data.input_shape == (12,)
    assert not people_of(*data.validation.domains.values()) & people_of(*data.test.domains.values())


def test_copies_of_a_row_narrow_no_interval():
    once = people.made_up(0, 300, 1, 0, False)
    single, copied = (audit(pd.concat([once] * times)).intervals() for times in (1, 10))
    assert np.ptp(copied["accuracy"]) == pytest.approx(np.ptp(single["accuracy"]), rel=0.02)


def test_intervals_cover_and_scans_stay_quiet_only_if_people_are_counted():
    counted, ignored = (people.rates(25, 60, 6, 1.0, False, unit=u) for u in (None, "none"))
    assert counted["cells"] > 0.92 and counted["marked"] <= 0.08
    assert ignored["cells"] < 0.7 and ignored["marked"] > 0.5


def test_a_scan_still_finds_what_changes_from_visit_to_visit():
    rows = people.made_up(0, 100, 10, 0.5, False).assign(night=lambda own: own.index % 2)
    rows.loc[rows.index % 8 == 1, "prediction"] = 1 - rows.label
    first = audit(rows, scan=True).scan[0]
    assert (first["column"], first["significant"]) == ("night", True)
