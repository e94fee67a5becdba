import dataclasses
import shlex

import pytest

from irm_core import RunConfig, methods
from irm_core.config import presets
from irm_core.sweep import tuning
from irm_core.training import loop
from tests.commands import TINY, irm_lab

CONFIG = RunConfig(method="irmv1", hidden=8, steps=6, batch_size=64)


def test_given_settings_are_not_searched():
    config = RunConfig(lr=0.01, recipe="sam", settings={"lower_rate": 0.1})
    assert set(tuning.search_space(config)) == {
        "l2",
        "penalty_weight",
        "loss_gain",
        "warmup",
        "radius",
    }


def test_tuning_uses_validation_data_and_its_own_seeds_and_stores_no_run(monkeypatch, store):
    seeds, load = set(), loop.load_data

    def load_without_test_data(config, device):
        seeds.add(config.seed)
        return dataclasses.replace(load(config, device), test=None)

    monkeypatch.setattr(loop, "load_data", load_without_test_data)
    best = tuning.tune(CONFIG, trials=2, seeds=2)
    assert (seeds, best.seeds, store.runs()) == ({9000, 9001}, 2, [])
    assert best.score == pytest.approx(best.avg_acc - best.acc_gap / 2)


def test_a_stopped_search_resumes_to_the_same_result(monkeypatch, tmp_path):
    whole = tuning.tune(CONFIG, trials=4, seeds=1)
    monkeypatch.setenv("IRM_LAB_CACHE", str(tmp_path / "other"))
    validate, calls = tuning.validate, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return validate(*arguments)

    monkeypatch.setattr(tuning, "validate", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        tuning.tune(CONFIG, trials=4, seeds=1)
    assert tuning.tune(CONFIG, trials=4, seeds=1) == whole
    assert len(calls) == 5


def test_the_training_goal_scores_the_training_betas_alone():
    config = CONFIG.with_values(method="erm", steps=80, hidden=16)
    best = tuning.tune(config, trials=1, seeds=1, goal="training")
    assert best.score == pytest.approx(best.avg_acc + 0.35 * best.acc_gap / 0.9)


def test_one_goal_scores_beta_09_alone_over_ranges_that_are_given():
    config = CONFIG.with_values(method="erm", steps=80, hidden=16)
    best = tuning.tune(config, trials=1, seeds=1, goal="beta-0.9", ranges={"l2": [1e-5]})
    assert best.score == pytest.approx(best.avg_acc - 0.4 * best.acc_gap / 0.9)
    assert best.values["l2"] == 1e-5


def test_the_command_prints_a_command_that_trains():
    result = irm_lab("tune", *TINY, "--trials", 1, "--repeats", 1)
    command = shlex.split(result.out.splitlines()[-1])
    assert "--lr" in command
    assert irm_lab(*command[1:]).status == 0


@pytest.mark.parametrize("method", methods.ORIGINAL)
def test_every_quick_preset_had_the_same_number_of_trials(method):
    found = presets.tuning_of(RunConfig(method=method))
    assert (found["trials"], found["goal"]) == (30, "worst-case")
    assert RunConfig(method=method).resolve().lr == found["values"]["lr"]
