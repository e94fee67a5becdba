"""The adapted preset: quick, fitted to the batch size."""

import shlex

import pytest

from irm_core import InputError, RunConfig, methods
from irm_core.config import readiness
from irm_core.config.command import train_command
from irm_core.experiments.grid import plan_sweep
from irm_core.results import naming
from irm_core.runs import run_id
from tests.commands import irm_lab
from tests.pages import open_page, words
from tests.tabular.patients import frame


def resolved(size, method="irmv1", **fields):
    return RunConfig(method=method, batch_size=size, **fields).resolve()


@pytest.mark.parametrize("method", methods.BUILT_IN)
@pytest.mark.parametrize("dataset", ["colored-mnist", "two-cues"])
def test_at_quicks_own_batch_size_it_is_quick(method, dataset):
    quick = resolved(None, method, dataset=dataset, preset="quick")
    for size in (None, quick.batch_size):
        assert resolved(size, method, dataset=dataset) == quick


@pytest.mark.parametrize("method", methods.BUILT_IN)
@pytest.mark.parametrize("size", [5, 100, 3_000, "full"])
def test_resolving_again_changes_nothing(method, size):
    config = resolved(size, method)
    assert config.preset == "adapted" and config.resolve() == config


def test_a_smaller_batch_sees_as_many_examples_and_a_larger_one_takes_as_many_steps():
    small, usual, large = map(resolved, (64, 1024, "full"))
    assert (small.epochs, small.estimator) == (usual.epochs, "running")
    assert small.lr == pytest.approx(usual.lr / 4, rel=0.01)
    assert (large.steps, large.estimator) == (readiness.plan_of(usual).steps, "plain")


def test_a_batch_as_large_as_the_environment_is_the_full_one():
    full = resolved("full")
    assert resolved(900_000).with_values(batch_size="full") == full


def test_the_users_own_values_win():
    own = {"lr": 0.02, "estimator": "plain", "steps": 7}
    config = resolved(64, **own)
    assert {name: getattr(config.resolve(), name) for name in own} == own
    assert "memory" not in config.settings and naming.adaptation(config) == ""


def test_a_table_starts_from_its_own_defaults(tmp_path):
    frame().to_csv(path := tmp_path / "t.csv", index=False)
    task = {"dataset": "table", "data": str(path), "label": "disease", "environment": "hospital"}
    usual, small = resolved(None, **task), resolved(8, **task)
    assert (small.l2, small.penalty_weight) == (usual.l2, usual.penalty_weight)
    assert small.steps > usual.steps and small.lr < usual.lr


def test_a_sweep_over_batch_sizes_adapts_only_when_asked():
    def sweep(hold, **base):
        return list(plan_sweep({"method": "irmv1", **base}, {"batch_size": [64]}, hold).configs)

    assert sweep(None) == sweep("epochs") == [run_id(resolved(64, preset="quick"))]
    assert sweep("adapted") == sweep(None, preset="adapted") == [run_id(resolved(64))]
    with pytest.raises(InputError, match="Only the quick preset"):
        sweep("adapted", preset="paper")


def test_a_label_names_the_batch_size_and_not_what_followed_from_it():
    configs = [resolved(size) for size in (64, 1024, "full")]
    assert naming.labels(configs, leave_out=["batch_size"]) == ["IRMv1"] * 3
    assert naming.labels([configs[0], resolved(64, preset="quick")]) == [
        "IRMv1 · adapted",
        "IRMv1 · preset quick",
    ]


def test_the_terminal_and_the_page_say_what_was_adapted():
    said = "Adapted to batch 64: lr 0.00071, running estimator and memory 0.9375."
    result = irm_lab("train", "--method", "irmv1", "--batch-size", 64, "--steps", 3, "--json")
    assert said in result.err
    assert said in words(open_page("train", method="irmv1", batch_size="64"))
    command = shlex.split(train_command(resolved(64, steps=3)))[1:]
    assert irm_lab(*command, "--json").json["id"] == result.json["id"]
