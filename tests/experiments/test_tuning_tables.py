"""Tuning on data that has domains, and no presets of its own."""

import numpy as np
import pytest

from irm_core import Method, Range, RunConfig, register
from irm_core.experiments import tuning
from irm_core.experiments.margins import margin
from irm_core.experiments.trials import Outcome
from irm_core.experiments.validating import attempt
from irm_core.training import loop
from tests.commands import irm_lab
from tests.tabular import patients

SITES = np.repeat(["east", "north", "south", "west"], [40, 80, 60, 60])


def table(path, rows=None, **fields):
    (patients.frame(240, hospital=SITES) if rows is None else rows).to_csv(path, index=False)
    return patients.config(str(path), **{"held_out": "west"} | fields)


def test_our_ranges_are_centred_on_the_defaults_and_given_ones_stay(tmp_path):
    @register
    class Heir(Method):
        name, defaults = "heir", {"penalty_weight": 50.0, "warmup": 0.1}

    @register
    class Firm(Method):
        name, search = "firm", {"lr": Range(0.1, 1)}

    config = table(tmp_path / "a.csv", method="irmv1")
    assert tuning.search_space(config, {"lr": Range(1, 2)}) == {
        "lr": Range(1, 2),
        "l2": Range(0.001, 0.1),
        "penalty_weight": Range(0.1, 1000),
        "warmup": Range(0.35, 0.85, log=False),
    }
    heir = tuning.search_space(config.with_values(method="heir"))
    assert (heir["penalty_weight"], heir["warmup"]) == (Range(0.5, 5e3), Range(0, 0.35, log=False))
    assert tuning.search_space(config.with_values(method="firm")) == Firm.search
    assert tuning.search_space(RunConfig(method="heir")) == Method.search
    said = ["centred" in irm_lab("methods", name).out for name in ("heir", "firm", "sam")]
    assert said == [True, False, False]


@pytest.mark.parametrize(
    ("held_out", "goal", "turns"),
    [
        ("west", "worst-case", ["north", "south", "east", "north"]),
        ("none", "worst-group", ["north", "south", "west", "east"]),
        ("west", "training", [None] * 4),
    ],
)
def test_training_domains_are_held_out_in_turn(held_out, goal, turns, tmp_path):
    config = table(tmp_path / "a.csv", held_out=held_out)
    assert [attempt(config, goal, "cpu", turn).held_out for turn in range(4)] == turns


def test_two_training_domains_are_both_needed(tmp_path):
    config = table(tmp_path / "a.csv", patients.frame(), method="irmv1")
    assert tuning.tune(config, trials=1, seeds=1).held_out_in_turn == ()


def test_a_domain_in_its_turn_is_scored_and_neither_trained_nor_selected_on(tmp_path, monkeypatch):
    rows, seen, fit = patients.frame(240, hospital=SITES), [], loop.fit
    rows.loc[SITES == "north", "disease"] = np.where(rows.pressure > 130, "no", "yes")[40:120]
    monkeypatch.setattr(loop, "fit", lambda *a, **k: seen.append(a[1]) or fit(*a, **k))
    found = attempt(table(tmp_path / "a.csv", rows, steps=60, lr=0.03), "worst-case", "cpu", 0)
    assert found.score < 0.3 < 0.6 < found.avg_acc
    assert (found.score * 64).is_integer()  # its training and validation rows, of 80
    assert list(map(len, seen[0].train)) == [28, 42]
    assert list(seen[0].validation.domains) == ["east", "south"]


def test_nothing_in_the_held_out_domain_changes_a_trial(tmp_path):
    rows, west = patients.frame(240, hospital=SITES), SITES == "west"
    changed = rows.copy()
    changed.loc[west, "disease"] = rows.disease[west].map({"yes": "no", "no": "yes"})
    changed.loc[west, ["pressure", "sex"]] = [999.0, "other"]
    studies = [
        tuning.Study(table(tmp_path / name, frame, method="irmv1"), 3, 3)
        for name, frame in (("a.csv", rows), ("b.csv", changed))
    ]
    first, second = (study.compute("cpu", lambda progress: None) for study in studies)
    assert studies[0].id != studies[1].id and first == second
    assert studies[0].saved.read() == studies[1].saved.read()
    assert first.held_out_in_turn == ("north", "south", "east")


def test_copies_of_a_persons_row_make_a_lead_no_surer(tmp_path):
    people = patients.frame(600, hospital=np.resize(["north", "south", "west"], 600))
    rows = people.loc[people.index.repeat(9)].rename_axis("person").reset_index()

    def noise(**unit):
        config = table(tmp_path / "a.csv", rows, **unit)
        tries = (attempt(config.with_values(seed=seed), "training", "cpu") for seed in (0, 1))
        first, second = (Outcome({}, {}, each.score, (each,)) for each in tries)
        return margin(first, second, [first])

    assert 2 < noise(unit="person") / noise(unit="none", drop=["person"]) < 4.5


def test_defaults_that_learn_nothing_are_replaced(tmp_path):
    @register
    class Stuck(Method):
        name, penalised, defaults, search = "stuck", False, {"lr": 1e-9}, {"lr": [0.03]}

    rows = patients.frame(2400, hospital=SITES.repeat(10))
    best = tuning.tune(table(tmp_path / "a.csv", rows, method="stuck", steps=40), trials=3)
    assert not best.kept_defaults and best.values == {"lr": 0.03}
