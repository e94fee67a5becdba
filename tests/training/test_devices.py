"""The GPU path. Without a GPU it runs on the meta device, which has shapes but no values."""

import pytest
import safetensors.torch
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from irm_core import InputError, RunConfig, Store, methods, train
from irm_core.common import devices
from irm_core.methods import recipes
from irm_core.sweep.workers import device_for
from irm_core.training.loop import load_data
from irm_core.training.trainer import Trainer
from tests import toy

META = torch.device("meta")
GPUS = [name for name in devices.available() if name != "cpu"]
needs_gpu = pytest.mark.skipif(not GPUS, reason="no GPU")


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


@pytest.mark.parametrize("recipe", recipes.RECIPES)
@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_a_step_stays_on_the_device(method, recipe, digits):
    steps_on_meta(RunConfig(method=method, recipe=recipe, batch_size=2048), digits)


@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_a_step_stays_on_the_device_with_three_classes_and_the_other_settings(method):
    own = {"irm-game": {"features": "learned"}, "bloc-irm": {"lower_steps": 2}}.get(method, {})
    config = RunConfig(method=method, estimator="unbiased", reset_optimiser=True, settings=own)
    steps_on_meta(config, toy.data(3, (8, 12, 10), META))


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(cuda, mps, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert devices.choose("auto").type == expected


@pytest.mark.parametrize("name", ["cuda:63", "tpu"])
def test_an_absent_device_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"'{name}'.*Choose from: auto, .*cpu"):
        train(RunConfig(), device=name)


def test_workers_take_the_gpus_in_turn():
    assert [device_for(slot, "auto", 2) for slot in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [device_for(1, "cpu", 2), device_for(1, "auto", 0)] == ["cpu", "auto"]


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_a_gpu_run_agrees_with_the_cpu_and_loads_without_a_gpu(method, precision, tmp_path):
    config = RunConfig(method=method, steps=30, warmup=1, precision=precision)
    on_gpu = train(config, device=GPUS[0], store=Store(tmp_path / "gpu"))
    on_cpu = train(config, device="cpu", store=Store(tmp_path / "cpu"))
    assert on_gpu.machine["device"] == GPUS[0]
    assert on_gpu.avg_acc == pytest.approx(on_cpu.avg_acc, abs=0.03)
    stored = safetensors.torch.load_file(on_gpu.folder / "weights.safetensors")
    assert all(tensor.device.type == "cpu" for tensor in stored.values())
    assert on_gpu.load_model()(torch.rand(3, 2, 14, 14)).shape == (3, 1)
