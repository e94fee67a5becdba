import dataclasses
import errno
import json
import shlex
from pathlib import Path

import pytest

from irm_core import Method, Range, RunConfig, methods, register
from irm_core.common import IrmLabError
from irm_core.config import presets
from irm_core.experiments import tuning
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


@pytest.fixture
def pretend(monkeypatch):
    """Trials that train nothing. They score better the higher the learning rate."""
    tried, figures = [], {"avg_acc": 0.7, "acc_gap": 0.1, "seeds": 1}

    def validate(config, *_):
        tried.append(config)
        return {"score": config.lr, **figures}

    monkeypatch.setattr(tuning, "validate", validate)
    return tried, figures


def test_a_full_disk_loses_only_the_trial_that_it_interrupts(pretend, monkeypatch, tmp_path):
    whole, write_text = tuning.tune(CONFIG, trials=4, seeds=1), Path.write_text
    monkeypatch.setenv("IRM_LAB_CACHE", str(tmp_path / "small disk"))

    def fills_up(path, text, **options):
        if len(pretend[0]) == 7:
            write_text(path, text[:20], **options)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_text(path, text, **options)

    monkeypatch.setattr(Path, "write_text", fills_up)
    with pytest.raises(IrmLabError, match="No space left"):
        tuning.tune(CONFIG, trials=4, seeds=1)
    assert tuning.tune(CONFIG, trials=4, seeds=1) == whole
    assert pretend[0][7:] == pretend[0][2:4]


def test_a_damaged_trial_is_tried_again(pretend):
    whole = tuning.tune(CONFIG, trials=3, seeds=1)
    (tuning.Study(CONFIG, 3, 1).saved.folder / "2.json").write_text('{"values": {"l')
    assert (tuning.tune(CONFIG, trials=3, seeds=1), len(pretend[0])) == (whole, 4)


def test_a_journal_of_the_first_release_resumes_even_if_it_was_cut(pretend, cache):
    values = {"lr": 0.002, "l2": 0.001, "penalty_weight": 1e4, "warmup": 0.5}
    outcome = {"values": values, "score": 0.6, "avg_acc": 0.65, "acc_gap": 0.1, "seeds": 1}
    line = json.dumps({"op_code": 8, "trial_id": 0, "user_attr": {"outcome": outcome}})
    (cache / "tuning").mkdir(parents=True)
    journal = cache / "tuning" / f"{tuning.Study(CONFIG, 2, 1).id}.log"
    journal.write_text(f'{{"op_code": 0}}\n{line}\n{line[:40]}')
    best = tuning.tune(CONFIG, trials=2, seeds=1)
    assert (best.values, best.trials, len(pretend[0])) == (values, 2, 1)


def test_a_read_only_cache_is_named_before_a_trial_and_still_gives_a_finished_search(
    pretend, monkeypatch
):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    finished = irm_lab("tune", *TINY, "--trials", 1)
    monkeypatch.setattr(Path, "mkdir", refuse)  # root may write anywhere, whatever the mode
    assert irm_lab("tune", *TINY, "--trials", 1).out == finished.out
    refused = irm_lab("tune", *TINY, "--trials", 2)
    assert (refused.status, len(pretend[0])) == (2, 1)
    assert "Read-only file system. Set IRM_LAB_CACHE" in refused.err


@pytest.mark.parametrize(
    ("figures", "warning"),
    [
        ({"collapsed": 1, "worst_group_acc": 0.0}, "at chance"),
        ({"worst_group_acc": 0.0}, "0% of one group"),
        ({"diverged": 1}, "diverged with 1 of its 1"),
        ({"worst_group_acc": 0.4}, None),
    ],
)
def test_a_doubtful_winner_gets_a_warning(figures, warning, pretend):
    pretend[1].update(figures)
    result = irm_lab("tune", "--method", "erm", "--l2", 0, "--range", "lr=0.1,0.2", "--trials", 1)
    assert warning in result.err if warning else "Warning" not in result.err


def test_a_winner_at_the_edge_of_its_range_gets_a_warning_unless_nothing_lies_beyond():
    study = tuning.Study(RunConfig(method="reweight"), 1, 1)
    values = {"lr": 0.0099, "l2": 0.001, "settings": {"robustness": 1.0}}
    best = study.best([{"values": values, "score": 1, "avg_acc": 1, "acc_gap": 0, "seeds": 1}])
    assert best.warnings == (
        "The best lr, 0.0099, is at the high edge of its range, 0.0015 to 0.01. A better one may "
        "lie beyond.",
    )


def test_a_model_that_never_learns_is_found_to_be_at_chance():
    frozen = CONFIG.with_values(method="erm", hidden=1, l2=1000.0, steps=30)
    best = tuning.tune(frozen, trials=1, seeds=1, ranges={"lr": [0.1]})
    assert "at chance" in best.warnings[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--range lr=0.1:0.01", "must rise"),
        ("--range warmup=0:2", "warmup must be a number from 0 to 1"),
        ("--range lrr=1:2", "Did you mean lr?"),
        ("--range lr=1:2 --lr 1", "lr cannot be searched"),
        ("--range lr=a:b", "Each end of lr's range"),
    ],
)
def test_a_bad_range_is_refused(words, message):
    result = irm_lab("tune", *words.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_each_method_is_tuned_on_what_it_says_it_needs():
    goals = [tuning.usual_goal(RunConfig(method=name)) for name in ("rex", "jtt", "xrm")]
    assert goals == ["worst-case", "worst-group", "found-groups"]
    by_cell = RunConfig(method="groupdro", settings={"groups": "cells"})
    assert (tuning.usual_goal(by_cell), presets.tuning_of(by_cell)) == ("worst-group", {})


def test_a_plugin_is_told_what_it_inherits_and_can_opt_out(pretend, caplog):
    @register
    class Mine(Method):
        name = "mine"

    @register
    class Firm(Method):
        name = "firm"
        scales_with_betas = False
        search = {"lr": Range(0.1, 1)}  # noqa: RUF012

    def weights(name):
        tuning.tune(RunConfig(method=name), trials=1)
        configs = (RunConfig(method=name, train_betas=[0.1, beta]) for beta in (0.2, 0.15))
        return [config.resolve().penalty_weight for config in configs]

    assert weights("firm") == [1e4, 1e4] and weights("rex") and not caplog.text
    assert weights("mine") == [1e4, 4e4]
    assert "mine declares no ranges for lr, l2, penalty_weight, warmup" in caplog.text
    assert caplog.text.count("mine's default penalty weight and loss gain are multiplied by 4") == 1


def test_a_methods_own_score_below_zero_is_refused():
    @register
    class ByLoss(Method):
        name, penalised = "by-loss", False

        def validation_score(self, model):
            return -0.7

    with pytest.raises(IrmLabError, match=r"validation_score must be 0 or more.*got -0\.7"):
        tuning.tune(CONFIG.with_values(method="by-loss"), trials=1, seeds=1)
