"""A step on the meta device, which has shapes but no values: it shows what a GPU would refuse."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from irm_core import RunConfig, methods
from irm_core.methods import recipes
from irm_core.training.loop import load_data
from irm_core.training.trainer import Trainer
from tests import toy

META = torch.device("meta")
OTHER_RECIPES = [recipe for recipe in recipes.RECIPES if recipe != "sam"]


class OneDevice(TorchDispatchMode):
    """Refuses what a GPU refuses: an operation on tensors from two devices, scalars aside."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        found = {tensor.device.type for tensor in tensors if tensor.dim() or tensor.is_meta}
        assert len(found) <= 1, f"{operation} mixes {found}"
        return operation(*args, **kwargs or {})


def test_the_guard_catches_a_weight_left_on_the_cpu_and_a_read_on_the_host():
    with OneDevice(), pytest.raises(AssertionError, match="mixes"):
        torch.nn.functional.linear(torch.ones(2, 3, device=META), torch.ones(4, 3))
    with OneDevice(), pytest.raises((RuntimeError, NotImplementedError), match="meta"):
        torch.ones((), device=META).item()


@pytest.fixture(scope="module")
def digits():
    return load_data(RunConfig().resolve(), META)


def steps_on_meta(config, data):
    """Three steps cover the warm-up, the penalty phase and every player's turn."""
    trainer = Trainer(config.with_values(steps=3, warmup=0.3, hidden=4).resolve(), data, META)
    if config.method == "rebalance":
        trainer.example_weights = [torch.ones(len(env), device=META) for env in data.train]
    with OneDevice():
        losses = [trainer.step()[0] for _ in range(3)]
        model = trainer.method.model()
    assert all(tensor.is_meta for tensor in [*losses, *model.parameters()])


@pytest.mark.parametrize(
    ("method", "recipe"),
    [
        *((method, "sam") for method in methods.BUILT_IN),
        *((method, recipe) for method in ("irmv1", "irm-game") for recipe in OTHER_RECIPES),
    ],
)
def test_a_step_stays_on_the_device(method, recipe, digits):
    """Only SAM calls the method again. The others see its weights and gradients alone."""
    steps_on_meta(RunConfig(method=method, recipe=recipe, batch_size=2048), digits)


@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_a_step_stays_on_the_device_with_three_classes_and_the_other_settings(method):
    own = {"irm-game": {"features": "learned"}, "bloc-irm": {"lower_steps": 2}}.get(method, {})
    config = RunConfig(method=method, estimator="unbiased", reset_optimiser=True, settings=own)
    steps_on_meta(config, toy.data(3, (8, 12, 10), META))
