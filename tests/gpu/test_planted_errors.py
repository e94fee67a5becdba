"""The GPU tests can fail. Here the device is a CPU on which one operation is made to go wrong."""

from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from irm_core import methods
from tests.gpu import replay
from tests.gpu.replay import CPU, Disagreement
from tests.gpu.test_on_a_gpu import CONVOLUTIONS, FLOAT32, photographs, usual_level

pytestmark = pytest.mark.slow


class Altered(TorchDispatchMode):
    def __init__(self, names, change):
        super().__init__()
        self.names, self.change = names.split(), change

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        compute = partial(operation, *args, **kwargs or {})
        return (
            self.change(compute) if operation.overloadpacket.__name__ in self.names else compute()
        )


def times(factor):
    return lambda compute: compute() * factor


def rounding():
    """Products that differ in their last few bits, as those of two devices do."""

    def change(compute):
        result = compute()
        return result * (1 + 1e-6 * torch.arange(result.numel()).sin().view(result.shape))

    return Altered("mm addmm convolution", change)


@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_each_method_passes_with_other_rounding_and_fails_with_a_wrong_gradient(method):
    config = replay.short(method)
    compare = partial(replay.compare, config, replay.digits_for(config), CPU, FLOAT32)
    compare(rounding)
    with pytest.raises(Disagreement, match=r"step 0, tensor \d+ of the gradients"):
        compare(partial(Altered, "threshold_backward", times(1.01)))


@pytest.mark.parametrize(
    ("recipe", "operation", "change", "found_in"),
    [
        ("plain", "silu_backward", times(0), "gradients"),  # the penalty's
        ("plain", "_fused_adam_", lambda compute: None, "moves"),
        ("lsgd", "softplus", times(1.01), "loss"),
        ("lalr", "addcmul_", lambda compute: None, "gradients"),
        ("sam", "addcdiv_", lambda compute: None, "gradients"),
    ],
)
def test_a_fault_in_each_part_of_a_step_is_found(recipe, operation, change, found_in):
    config = replay.short("irmv1", recipe=recipe)
    faulty = partial(Altered, operation, change)
    with pytest.raises(Disagreement, match=found_in):
        replay.compare(config, replay.digits_for(config), CPU, FLOAT32, faulty)


def test_a_wrong_gradient_of_batch_norm_is_found(tmp_path, monkeypatch):
    def wrong_for_the_scales(compute):
        inputs, scales, shifts = compute()
        return inputs, scales * 3, shifts

    faulty = partial(Altered, "native_batch_norm_backward", wrong_for_the_scales)
    with pytest.raises(Disagreement, match="gradients"):
        replay.compare(*photographs("resnet18", tmp_path, monkeypatch), CPU, CONVOLUTIONS, faulty)


def test_a_lost_penalty_misses_the_usual_level(monkeypatch):
    silu = torch.nn.functional.silu
    monkeypatch.setattr(torch.nn.functional, "silu", lambda values: silu(values).detach())
    with pytest.raises(Disagreement, match=r"average is 5\d\.\d%, the gap [78]\d"):
        usual_level("irmv1", CPU)
