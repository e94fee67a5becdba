import subprocess

import psutil
import pytest

from irm_core.config import readiness
from irm_core.experiments.grid import plan_sweep
from tests.commands import IRM_LAB, TINY, irm_lab, irm_lab_process, wait_for

TROUBLE = """
import os
from irm_core import Method

class Raises(Method):
    name = "raises"
    def penalty(self, step):
        print("noise on standard output")
        raise KeyError("no such thing")

class Dies(Method):
    name = "dies"
    def penalty(self, step):
        os._exit(9)
"""


@pytest.fixture
def trouble(tmp_path):
    path = tmp_path / "trouble.py"
    path.write_text(TROUBLE)
    return path


def lengths(sweep):
    plans = map(readiness.plan_of, sweep.configs.values())
    return [(plan.epochs, plan.steps) for plan in plans]


def test_a_sweep_over_batch_size_holds_epochs_or_steps():
    base, axes = {"epochs": 10, "batch_size": 2500}, {"batch_size": [500, "full"]}
    assert lengths(plan_sweep(base, axes)) == [(10, 500), (10, 10)]
    assert lengths(plan_sweep(base, axes, "steps")) == [(2, 100), (100, 100)]
    assert lengths(plan_sweep({"steps": 7}, axes)) == [(0.14, 7), (7, 7)]


def test_a_sweep_varies_only_what_it_was_told_to():
    first, second = plan_sweep({}, {"train_betas": [(0.1, 0.2), (0.1, 0.15)]}).configs.values()
    assert first.with_values(train_betas=(0.1, 0.15)) == second


def test_settings_reach_only_the_methods_that_have_them():
    axes = {"method": ["erm", "bloc-irm"], "lower_steps": [1, 2], "penalty_weight": [1, 10]}
    erm, *bloc = plan_sweep({"settings": {"lower_rate": 0.5}}, axes).configs.values()
    assert (erm.settings, erm.penalty_weight) == ({}, None)
    assert len(bloc) == 4
    assert bloc[-1].settings == {"lower_steps": 2, "lower_rate": 0.5}


def test_the_count_comes_first_and_finished_runs_are_skipped(store):
    sweep = ["sweep", *TINY, "--methods", "erm,rex", "--batch-sizes", "64,full"]
    dry = irm_lab(*sweep, "--dry-run", "--json")
    assert dry.err.startswith("4 runs, 0 done, about")
    assert (len(dry.json), store.runs()) == (4, [])

    irm_lab("train", *TINY, "--method", "rex", "--batch-size", 64, "--preset", "quick")
    result = irm_lab(*sweep, "--json")
    assert result.err.startswith("4 runs, 1 done, about")
    assert [run["id"] for run in result.json] == [run["id"] for run in dry.json]
    assert [run["cached"] for run in result.json] == [False, False, True, False]
    assert "REx · batch" in irm_lab(*sweep).out


def test_workers_list_failures_with_their_cause_and_go_on(trouble, store):
    arguments = ["--plugin", trouble, "--methods", "erm,dies,raises,rex", "--workers", 2, "--json"]
    result = irm_lab_process("sweep", *TINY, *arguments)
    assert result.status == 1
    assert [run["status"] for run in result.json] == ["finished", "failed", "failed", "finished"]
    assert "(failed): KeyError: 'no such thing'" in result.err
    assert "(failed): Its worker process was killed" in result.err
    assert len(store.runs()) == 2


@pytest.mark.slow
def test_a_killed_sweep_leaves_no_workers_and_resumes(store):
    sweep = ["sweep", "--hidden", "8", "--steps", "100", "--method", "erm", "--seeds", "0-7"]
    process = subprocess.Popen([*IRM_LAB, *sweep, "--workers", "2"], stderr=subprocess.DEVNULL)
    try:
        wait_for(store.runs)
        workers = psutil.Process(process.pid).children()
    finally:
        process.kill()
        process.wait()
    assert len(workers) >= 2
    wait_for(lambda: not any(map(is_alive, workers)))

    kept = store.runs()
    resumed = irm_lab(*sweep, "--json")
    assert resumed.status == 0
    assert 0 < sum(run["cached"] for run in resumed.json) == len(kept) < 8
    assert all(store.get(run.id) == run for run in kept)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
