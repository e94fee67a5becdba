import dataclasses
import errno
import shlex
from pathlib import Path

import pytest

from irm_core import Method, Range, RunConfig, methods, register
from irm_core.common import IrmLabError
from irm_core.config import presets
from irm_core.experiments import tuning, validating
from irm_core.experiments.trials import Attempt, Outcome
from irm_core.runs import run_id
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
    attempt, calls = validating.attempt, []

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return attempt(*arguments)

    monkeypatch.setattr(validating, "attempt", interrupted_once)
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
    options = {"goal": "beta-0.9", "ranges": {"l2": [1e-5]}, "for_preset": True}
    best = tuning.tune(config, trials=1, seeds=1, **options)
    assert best.score == pytest.approx(best.avg_acc - 0.4 * best.acc_gap / 0.9)
    assert best.values["l2"] == 1e-5


def test_the_command_prints_a_command_that_trains_what_it_chose(pretend):
    kept = irm_lab("tune", *TINY, "--range", "lr=1e-5:1e-4", "--trials", 3)
    assert "The defaults are kept, because they scored highest of 3 trials." in kept.out
    assert "--lr" not in kept.out
    result = irm_lab("tune", *TINY, "--range", "lr=0.1,0.1", "--trials", 2)
    assert "beat the defaults by" in result.out
    command = shlex.split(result.out.splitlines()[-1])
    assert irm_lab(*command[1:], "--json").json["config"]["lr"] == 0.1


@pytest.mark.parametrize("method", methods.ORIGINAL)
def test_every_quick_preset_had_the_same_number_of_trials(method):
    found = presets.tuning_of(RunConfig(method=method))
    assert (found["trials"], found["goal"]) == (30, "worst-case")
    assert RunConfig(method=method).resolve().lr == found["values"]["lr"]


@pytest.fixture
def pretend(monkeypatch):
    """Trials that train nothing. They score better the higher the learning rate."""
    figures = {"avg_acc": 0.7, "acc_gap": 0.1, "worst_group_acc": 0.4, "verdict": "drops"}
    tried = []

    def attempt(config, *_):
        tried.append(config)
        return Attempt(config.resolve().lr, **figures)

    monkeypatch.setattr(validating, "attempt", attempt)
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


def test_the_defaults_come_first_with_every_seed_and_are_kept_within_the_noise(pretend):
    pretend[1]["own_reach"] = 0.2
    words = ["tune", "--batch-size", 128, "--range", "lr=0.1:0.2", "--trials", 3]
    assert "defaults are kept, because nothing beat them beyond the noise" in irm_lab(*words).out
    config = RunConfig(batch_size=128)
    assert pretend[0][:3] == [config.with_values(seed=seed) for seed in (9000, 9001, 9002)]
    best = tuning.Tuning(**irm_lab(*words, "--json").json)
    assert best.kept_defaults and 0.09 < best.lead < best.margin and not best.warnings
    assert best.values["lr"] == config.resolve().lr
    assert run_id(best.applied_to(config)) == run_id(config)


@pytest.mark.parametrize("ranges", [{"steps": Range(5, 9)}, {"batch_size": Range(64, 128)}])
def test_a_default_that_no_range_can_hold_is_still_tried(ranges, pretend):
    config = RunConfig(method="erm", preset="full-batch" if "batch_size" in ranges else "quick")
    best = tuning.tune(config, trials=2, seeds=1, ranges=ranges | {"lr": [1e-4]})
    assert best.kept_defaults and len(pretend[0]) == 2


def test_a_search_for_a_preset_owes_nothing_to_the_defaults(pretend):
    config = RunConfig(dataset="two-cues", method="irmv1")
    best = tuning.tune(config, trials=3, seeds=1, ranges={"lr": Range(1e-5, 1e-4)}, for_preset=True)
    assert best.values["lr"] == max(each.lr for each in pretend[0]) <= 1e-4
    assert tuning.search_space(config, for_preset=True) == methods.get("irmv1").search


@pytest.mark.parametrize(("gain", "seeds"), [(0.05, 3), (-0.05, 1)])
def test_a_trial_is_stopped_by_the_leaders_score_on_the_same_domains(gain, seeds, monkeypatch):
    def attempt(config, goal, device, turn):
        score = [0.5, 0.8, 0.8][turn] + gain * bool(config.lr)
        return Attempt(score, 0.7, 0.1, 0.4, "drops", f"site {turn}")

    monkeypatch.setattr(validating, "attempt", attempt)
    tuning.tune(CONFIG, trials=2, seeds=3)
    rival = tuning.Study(CONFIG, 2, 3).saved.read()[1]
    assert (len(rival.attempts), rival.score) == (seeds, pytest.approx(0.7 + gain))


def test_a_read_only_cache_is_named_before_a_trial_and_still_gives_a_finished_search(
    pretend, monkeypatch
):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    finished = irm_lab("tune", *TINY, "--trials", 1)
    monkeypatch.setattr(Path, "mkdir", refuse)  # root may write anywhere, whatever the mode
    assert irm_lab("tune", *TINY, "--trials", 1).out == finished.out
    refused = irm_lab("tune", *TINY, "--trials", 2)
    assert (refused.status, len(pretend[0])) == (2, 3)
    assert "Read-only file system. Set IRM_LAB_CACHE" in refused.err


@pytest.mark.parametrize(
    ("figures", "warning"),
    [
        ({"verdict": "collapsed", "worst_group_acc": 0.0}, "at chance"),
        ({"worst_group_acc": 0.0}, "0% of one group"),
        ({"verdict": "diverged"}, "diverged with 3 of its 3"),
        ({"worst_group_acc": 0.4}, None),
    ],
)
def test_a_doubtful_winner_gets_a_warning(figures, warning, pretend):
    pretend[1].update(figures)
    result = irm_lab("tune", "--method", "erm", "--l2", 0, "--range", "lr=0.1,0.2", "--trials", 1)
    assert warning in result.err if warning else "Warning" not in result.err


def test_a_winner_at_the_edge_of_its_range_gets_a_warning_unless_nothing_lies_beyond():
    study = tuning.Study(RunConfig(method="reweight"), 1, 1)
    point = {"lr": 0.0099, "l2": 0.001, "robustness": 1.0}
    trials = [Outcome({}, point, score, (Attempt(score, 1, 0, 1, "drops"),)) for score in (0, 1)]
    best = study.best(trials)
    assert best.warnings == (
        "The best lr, 0.0099, is at the high edge of its range, 0.0015 to 0.01. A better one may "
        "lie beyond.",
    )


def test_a_model_that_never_learns_is_found_to_be_at_chance():
    frozen = CONFIG.with_values(method="erm", hidden=1, l2=1000.0, steps=30)
    best = tuning.tune(frozen, trials=1, seeds=1, ranges={"lr": [0.1]}, for_preset=True)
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
