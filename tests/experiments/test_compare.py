"""irm-lab compare, and `compare` in Python."""

import csv
import dataclasses
import io
import shlex
from statistics import fmean

import pytest
from torch import nn

from irm_core import Comparison, InputError, Method, RunConfig, compare, register, register_network
from irm_core.execution.workers import Worker
from irm_core.experiments import tuning
from irm_core.experiments.comparison import Entry
from irm_core.experiments.trials import Attempt, Outcome
from irm_core.methods.erm import Erm
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.training import loop
from tests.commands import ROOT, irm_lab
from tests.records import domain_score, record
from tests.tex import assert_compiles

PLUGIN = ROOT / "docs" / "examples" / "ib_irm.py"
SMALL = ["--hidden", 4, "--steps", 3, "--batch-size", 32, "--trials", 1, "--repeats", 1]
COMMAND = ["compare", "--plugin", PLUGIN, "--methods", "erm,ib-irm", "--seeds", "0,1", *SMALL]
FIELDS = {"hidden": 4, "steps": 3, "batch_size": 32, "trials": 1, "repeats": 1, "seeds": [0]}


@pytest.fixture(autouse=True)
def few_checkpoints(monkeypatch):
    monkeypatch.setitem(loop.fit.__kwdefaults__, "checkpoints", 1)


def test_a_comparison_shows_its_cost_trains_once_and_gives_every_format(
    store, monkeypatch, tmp_path
):
    cost = irm_lab(*COMMAND, "--dry-run", "--json")
    assert "2 methods: 2 trials and 4 runs to do, up to about" in cost.err
    assert [row["runs_left"] for row in cost.json] == [2, 2] and not store.runs()

    erm, own = irm_lab(*COMMAND, "--json").json
    assert [each["tuning"]["trials"] for each in (erm, own)] == [1, 1]
    first, second = ([store.get(key) for key in each["runs"]] for each in (erm, own))
    assert [(run.config.method, run.config.seed) for run in second] == [
        ("ib-irm", 0),
        ("ib-irm", 1),
    ]
    assert second[1].config.lr == own["tuning"]["values"]["lr"]
    change = fmean(b.acc_gap - a.acc_gap for a, b in zip(first, second, strict=True))
    paired = own["differences"]["acc_gap"]
    assert paired["low"] < paired["mean"] == pytest.approx(change) and erm["differences"] == {}
    assert (erm["needs"], own["needs"]) == (["shifted validation"], None)

    monkeypatch.setattr(loop, "fit", lambda *_, **__: pytest.fail("It trained again."))
    assert irm_lab(*shlex.split(erm["command"])[1:], "--json").json["id"] == erm["runs"][0]
    text = irm_lab(*COMMAND)
    assert "every trial and run is done" in text.err and "  minus ERM" in text.out
    rows = list(csv.DictReader(io.StringIO(irm_lab(*COMMAND, "--csv").out)))
    assert float(rows[1]["acc_gap_difference_high"]) == paired["high"]
    assert "| IB-IRM" in irm_lab(*COMMAND, "--markdown").out
    assert_compiles(irm_lab(*COMMAND, "--latex").out, tmp_path)


def test_a_longer_search_gives_no_method_more_than_the_budget():
    config = RunConfig(method="erm", hidden=4, steps=3, batch_size=32)
    study = tuning.Study(config, 2, 1)
    for number, (score, lr) in enumerate([(0.5, 0.002), (0.6, 0.004)]):
        attempts = (Attempt(score, 0.6, 0.1, 0.5, "drops"),)
        study.saved.write(number, Outcome({"lr": lr}, {}, score, attempts))
    assert study.kept().values == {"lr": 0.004}
    assert compare(["erm"], **FIELDS).entries[0].tuning.values == {"lr": 0.002}


def test_workers_tune_and_train_and_a_failure_stops_no_other_method():
    @register
    class Broken(Method):
        name = "broken"

        def penalty(self, step):
            raise KeyError("no such thing")

    erm, broken = (result := compare(["erm", "broken"], workers=2, **FIELDS)).entries
    assert [run.status for run in erm.runs] == ["finished"] and erm.tuning.trials == 1
    assert broken.problems == ["broken could not be tuned: KeyError: 'no such thing'"]
    assert result.table().rows[-1][0] == "broken (failed)"


def made_up(*entries):
    return Comparison(tuple(Entry(*each, None) for each in entries), (0, 1), 0, 1, DEFAULT_GRID)


def test_a_table_names_collapsed_runs_and_what_each_method_needs(tmp_path):
    def runs(method, *sides):
        return method, tuple(record(*two, method=method, seed=i) for i, two in enumerate(sides))

    result = made_up(
        runs("erm", (0.9, 0.1), (0.9, 0.2)),
        runs("rex", (0.5, 0.5), (0.5, 0.5)),
        runs("reweight", (0.7, 0.7), (0.72, 0.7)),
    )
    assert [row[:3] for row in result.table().rows] == [
        ["ERM", "labels only", "52.5 ± 3.5"],
        ["REx (2 of 2 collapsed)", "environments, shifted validation", "50.0 ± 0.0"],
        ["  minus ERM", "", "-2.5 (-34.3 to 29.3)"],
        ["Reweight", "training attributes, validation attributes", "70.5 ± 0.7"],
        ["  minus ERM", "", "+18.0 (-7.4 to 43.4)"],
    ]
    assert "use their presets" in result.table().note
    assert_compiles(result.to_latex(), tmp_path)


def test_on_domains_the_held_out_accuracy_is_compared_and_attributes_are_environments():
    run = record(score=domain_score(), method="reweight")
    config = RunConfig.from_record(run.config.to_dict())
    object.__setattr__(config, "train_betas", None)
    table = made_up(("reweight", (dataclasses.replace(run, config=config),))).table()
    assert (table.header[2], *table.rows[0][1:3]) == ("Held-out %", "environments", "40.0")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--methods erm,rexx", "Did you mean rex?"),
        ("--methods erm --method rex", "a list of methods"),
        ("--methods erm --seed 3", "a list of seeds"),
        ("--methods erm --seeds 0,9001", "Seed 9001 is kept for tuning"),
        ("--methods erm,rex --set heads=2", "Unknown setting 'heads'"),
        ("--methods erm --range penalty_weight=1:9", "None of these methods has"),
        ("--methods erm --trials 0 --goal training", "nothing is tuned"),
        ("--methods erm --trials -1", "trials must be"),
        ("--methods xrm,erm --goal found-groups", "erm finds no groups"),
        ("--methods erm --selection oracle", "never reads test data"),
        ("--methods erm --csv --latex", "only one of"),
        ("--methods erm --slurm --workers 2", "not both"),
    ],
)
def test_bad_input_is_refused_before_any_training(words, message, cache):
    result = irm_lab("compare", *words.split())
    assert (result.status, message in result.err) == (2, True), result.err
    assert not (cache / "tuning").exists()


def test_settings_that_are_no_mapping_are_refused():
    with pytest.raises(InputError, match="settings must map names to values"):
        compare(["erm"], settings=None)


def test_workers_give_the_runs_of_code_that_is_never_reused():
    @register
    class Opaque(Erm):
        name = "opaque"

        def set_up(self):
            globals()

    fields = FIELDS | {"trials": 0, "seeds": [0, 1, 2]}
    (entry,) = compare(["opaque"], workers=2, **fields).entries
    assert [(run.config.seed, run.status) for run in entry.runs] == [
        (seed, "finished") for seed in range(3)
    ]


@pytest.mark.parametrize("trials", [0, 1])
def test_workers_do_not_change_the_results_of_a_scripts_network(trials, monkeypatch, tmp_path):
    """Workers lack it, so it trains here. Its dropout draws from the one global generator."""
    register_network("mine")(lambda shape: nn.Sequential(nn.Linear(2, 8), nn.Dropout()))
    monkeypatch.setattr(Worker, "call", lambda *_: None)
    fields = FIELDS | {"dataset": "two-cues", "network": "mine", "steps": 100, "trials": trials}
    found = []
    for workers in (1, 2):
        monkeypatch.setenv("IRM_LAB_CACHE", str(tmp_path / str(workers)))
        entries = compare(["erm", "rex"], workers=workers, **fields).entries
        found.append([(entry.tuning, entry.runs[0].history()) for entry in entries])
    assert found[0] == found[1]
