"""The running estimator, in a user's loop and in our methods."""

import pytest
import torch

from irm_core import InputError, Method, RunConfig, methods, penalties, register
from irm_core.common.settings import Setting
from irm_core.methods.irmv1 import IrmV1
from tests import toy

ROWS, BATCH = 2_000, 16
PENALTIES = {
    "irmv1": lambda _, *batch, **how: penalties.irmv1(*batch, **how),
    "vrex": lambda _, *batch, **how: penalties.vrex(*batch, **how),
    "irmv0": penalties.irmv0,
}
OURS = [name for name, method in methods.BUILT_IN.items() if method.running_estimator]


def mean_gradient(name, batches, **how):
    """On fixed weights, over these batches of rows from each of two environments."""
    source = torch.Generator().manual_seed(0)
    labels = torch.randint(2, (2, ROWS), generator=source)
    inputs = torch.randn(2, ROWS, 3, generator=source)
    inputs[..., 0] += (2 * labels - 1) * torch.tensor([[1.0], [0.7]])
    weights = torch.tensor([[1.6], [0.5], [-0.5]], requires_grad=True)
    for rows in batches:
        own, places = inputs[:, rows].flatten(0, 1), torch.arange(2).repeat_interleave(len(rows))
        PENALTIES[name](own, own @ weights, labels[:, rows].flatten(), places, **how).backward()
    return weights.grad / len(batches)


@pytest.mark.parametrize("name", PENALTIES)
def test_its_mean_gradient_approaches_the_full_batchs_where_the_plain_ones_does_not(name):
    source = torch.Generator().manual_seed(1)
    batches = torch.cat([torch.randperm(ROWS, generator=source) for _ in range(8)]).split(BATCH)
    full = mean_gradient(name, [torch.arange(ROWS)])

    def error(**how):
        return float((mean_gradient(name, batches, **how) - full).norm() / full.norm())

    plain, short, long = error(), *(error(running=penalties.Running(m)) for m in (0.7, 0.97))
    assert plain > 0.3 and long < short < plain and long < plain / 4


def test_it_reports_the_square_of_the_average_and_differentiates_twice_that_times_the_mean():
    running, means = penalties.Running(0.75), torch.tensor([2.0, 6.0], requires_grad=True)
    first, second = (running.steadied(mean, "key").square() for mean in means)
    assert (first.item(), second.item()) == (4, 9)
    assert torch.autograd.grad(second, means)[0].tolist() == [0, 6]


def test_an_environment_keeps_its_own_average_when_a_batch_lacks_another():
    logits, labels, running = torch.tensor([2.0, -1.0]), [1, 1], penalties.Running(0.5)
    alone = penalties.irmv1(logits[1:], labels[1:], [7])
    penalties.irmv1(logits, labels, [3, 7], running=running)
    assert penalties.irmv1(logits[1:], labels[1:], [7], running=running) == pytest.approx(alone)


@pytest.mark.parametrize(
    ("how", "message"),
    [({"running": True}, "must be a penalties.Running"), ({"unbiased": True}, "not both")],
)
def test_a_wrong_use_is_refused(how, message):
    with pytest.raises(InputError, match=message):
        penalties.vrex(
            torch.zeros(4), [0] * 4, [0, 0, 1, 1], **{"running": penalties.Running()} | how
        )


def penalties_of(method, steps=3, **fields):
    trainer = toy.trainer(method, sizes=(40, 40), batch_size=8, preset="quick", **fields)
    return [trainer.step()[1].penalty.item() for _ in range(steps)], trainer


@pytest.mark.parametrize("method", OURS)
def test_a_method_starts_from_its_first_batch_and_then_remembers(method):
    plain, _ = penalties_of(method)
    running, trainer = penalties_of(method, estimator="running")
    assert trainer.config.settings["memory"] == 0.9
    assert running[0] == pytest.approx(plain[0], rel=1e-4) and running[2] != pytest.approx(plain[2])
    forgetful, _ = penalties_of(method, estimator="running", settings={"memory": 0.0})
    assert forgetful == pytest.approx(plain, rel=1e-3)


def test_the_average_advances_once_in_a_step_that_takes_two_passes():
    kept = []
    for recipe in ("plain", "sam"):
        _, trainer = penalties_of("rex", steps=1, estimator="running", recipe=recipe)
        kept.append(trainer._running.averages[0])
    assert torch.equal(*kept)


def test_a_plugin_has_it_only_if_it_opts_in():
    @register
    class Heir(IrmV1):
        name = "heir"

    @register
    class Willing(Method):
        name = "willing"
        squares_batch_mean = running_estimator = True

        def penalty(self, step):
            return step.steady(step.risks()).var()

    with pytest.raises(InputError, match="heir has no running estimator"):
        RunConfig(method="heir", estimator="running")
    heir, willing = (RunConfig(method=m, batch_size=64).resolve() for m in ("heir", "willing"))
    assert (heir.estimator, "memory" in heir.settings) == ("plain", False)
    assert (willing.estimator, willing.settings["memory"]) == ("running", 0.9375)


def test_a_plugins_own_setting_called_memory_is_left_alone():
    @register
    class Mindful(IrmV1):
        name = "mindful"
        memory = Setting(0.0, "Its own.", high=1, optional=True)

    config = RunConfig(method="mindful", settings={"memory": 0.5}).resolve()
    assert config.settings["memory"] == 0.5
