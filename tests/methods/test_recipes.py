"""Whole steps against a textbook loop, and every method with every recipe."""

import copy
import math

import pytest
import torch
from torch.testing import assert_close

from irm_core import methods
from irm_core.methods import recipes
from irm_core.training.loop import fit
from tests import references, toy
from tests.methods.test_objectives import each_shape, float64  # noqa: F401

STEPS, WARMUP_STEPS, RATE, L2, WEIGHT = 10, 3, 0.01, 1e-3, 10.0


def textbook_gradients(network, environments, step, rescale=True):
    batches = [(network.body(env.inputs(env.all_indices())), env.labels) for env in environments]
    head = (network.head.weight, network.head.bias)
    weight = 1.0 if step < WARMUP_STEPS else WEIGHT
    loss = references.mean(references.risk(*batch, *head) for batch in batches)
    loss = loss + L2 * sum(p.square().sum() for p in network.parameters())
    loss = loss + weight * references.irmv1(batches, head, False)
    return torch.autograd.grad(loss / weight if rescale else loss, list(network.parameters()))


def cosine(step):
    return (1 + math.cos(math.pi * max(step - WARMUP_STEPS, 0) / (STEPS - WARMUP_STEPS))) / 2


def textbook_adam(network, gradients_at, rate_at, reset_at=None):
    optimiser = torch.optim.Adam(network.parameters())
    for step in range(STEPS):
        if step == reset_at:
            optimiser = torch.optim.Adam(network.parameters())
        for parameter, gradient in zip(network.parameters(), gradients_at(step), strict=True):
            parameter.grad = gradient
        optimiser.param_groups[0]["lr"] = rate_at(step)
        optimiser.step()


def start(classes=2, sizes=(12, 12), **fields):
    """A trainer, a copy of its network, and the textbook gradients of that copy."""
    trainer = toy.trainer("irmv1", classes, sizes, **fields)
    twin = copy.deepcopy(trainer.method.network)
    rescale = trainer.config.rescale_loss
    return (
        trainer,
        twin,
        lambda t: textbook_gradients(twin, trainer.method.environments, t, rescale),
    )


def assert_ends_like(trainer, twin):
    for _ in range(STEPS):
        trainer.step()
    assert_close(trainer.method.network.state_dict(), twin.state_dict(), atol=1e-6, rtol=1e-6)


@each_shape
def test_plain_is_adam_on_the_rescaled_loss(classes, sizes):
    trainer, twin, gradients = start(classes, sizes)
    textbook_adam(twin, gradients, lambda step: RATE * cosine(step))
    assert_ends_like(trainer, twin)


def test_the_gain_multiplies_the_loss_after_the_warm_up():
    trainer, twin, gradients = start(loss_gain=4.0)

    def with_gain(step):
        return [gradient * (4 if step >= WARMUP_STEPS else 1) for gradient in gradients(step)]

    textbook_adam(twin, with_gain, lambda step: RATE * cosine(step))
    assert_ends_like(trainer, twin)


def test_the_domainbed_convention_resets_adam_and_does_not_rescale():
    trainer, twin, gradients = start(rescale_loss=False, reset_optimiser=True, schedule="constant")
    textbook_adam(twin, gradients, lambda step: RATE, reset_at=WARMUP_STEPS)
    assert_ends_like(trainer, twin)


@each_shape
def test_lsgd_ramps_the_rate_up_within_the_warm_up(classes, sizes):
    settings = {"rate_multiple": 4.0, "ramp": 0.9}
    trainer, twin, gradients = start(classes, sizes, recipe="lsgd", settings=settings)
    textbook_adam(twin, gradients, lambda step: RATE * min(1 + step, 4) * cosine(step))
    assert_ends_like(trainer, twin)


@each_shape
def test_lalr_is_lamb(classes, sizes):
    trainer, twin, gradients = start(classes, sizes, recipe="lalr", settings={"trust": 2.0})
    moments = dict.fromkeys(twin.parameters(), (0, 0))
    for step in range(STEPS):
        for p, g in zip(twin.parameters(), gradients(step), strict=True):
            m, v = moments[p] = 0.9 * moments[p][0] + 0.1 * g, 0.999 * moments[p][1] + 0.001 * g * g
            d = m / (1 - 0.9 ** (step + 1)) / ((v / (1 - 0.999 ** (step + 1))).sqrt() + 1e-8)
            ratio = min(p.data.norm(), 10) / d.norm() if p.norm() > 0 and d.norm() > 0 else 1
            p.data -= 2 * RATE * cosine(step) * ratio * d
    assert_ends_like(trainer, twin)


@each_shape
def test_sam_descends_the_gradient_of_the_worst_point_nearby(classes, sizes):
    trainer, twin, gradients = start(classes, sizes, recipe="sam", settings={"radius": 0.05})

    def sharp_gradients(step):
        ascent, nearby = gradients(step), copy.deepcopy(twin)
        length = torch.cat([gradient.flatten() for gradient in ascent]).norm()
        for parameter, gradient in zip(nearby.parameters(), ascent, strict=True):
            parameter.data += 0.05 * gradient / length
        return textbook_gradients(nearby, trainer.method.environments, step)

    textbook_adam(twin, sharp_gradients, lambda step: RATE * cosine(step))
    assert_ends_like(trainer, twin)


@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_sam_with_no_radius_is_plain_so_state_and_noise_advance_once(method):
    own = {"fishr": {"memory": 0.9}, "groupdro": {"weight_rate": 1.0}}.get(method, {})
    plain = toy.trainer(method, batch_size=6, settings=own)
    sam = toy.trainer(method, batch_size=6, recipe="sam", settings=own | {"radius": 0.0})
    for _ in range(STEPS):
        plain.step(), sam.step()
    assert_close(sam.method.model().state_dict(), plain.method.model().state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("recipe", "classes", "sizes"),
    [("plain", 3, (60, 80, 40, 60)), *((recipe, 2, (80, 60)) for recipe in recipes.RECIPES)],
)
@pytest.mark.parametrize("method", methods.ORIGINAL)
def test_every_method_learns_with_every_recipe(method, recipe, classes, sizes):
    """A recipe sees only weights and gradients, so one of them covers the other shape of data."""
    own = {"irm-game": {"stop_below": 0.0}, "rebalance": {"probe_steps": 1}}.get(method, {})
    config = toy.config(
        method, recipe=recipe, settings=own, steps=40, hidden=16, penalty_weight=2.0
    )
    data = toy.data(classes, sizes)
    result = fit(config, data, toy.CPU, scored_on=data.validation, checkpoints=1)
    assert result.selected.score.average() > 0.8
