"""`pytest -m gpu`. With IRM_LAB_TEST_DEVICE=cpu they run anywhere, which tests the tests."""

import os

import numpy as np
import pytest
import torch
from PIL import Image

from irm_core import RunConfig, Store, methods, train
from irm_core.common import devices
from irm_core.datasets import folder
from irm_core.methods import recipes
from irm_core.training.loop import load_data
from tests import toy
from tests.gpu import replay

pytestmark = pytest.mark.gpu

# As shares of a tensor's norm. In a deep network rounding switches a few ReLUs, which moves a
# gradient by about 2%.
FLOAT32, CONVOLUTIONS, BFLOAT16 = 1e-3, 0.1, 0.25


@pytest.fixture(scope="module")
def device():
    name = os.environ.get("IRM_LAB_TEST_DEVICE", "auto")
    choice = devices.prepare(name)
    if name == "auto" and choice.device.type == "cpu":
        pytest.skip(choice.reason)
    return choice.device


@pytest.mark.parametrize("recipe", recipes.RECIPES)
@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_losses_and_gradients_equal_the_cpus(method, recipe, device):
    config = replay.short(method, recipe=recipe)
    replay.compare(config, replay.digits_for(config), device, FLOAT32)


@pytest.mark.parametrize("estimator", ["unbiased", "running"])
@pytest.mark.parametrize("method", ["irmv1", "irmv0", "rex", "birm", "fishr", "bloc-irm"])
def test_with_three_classes_unequal_environments_and_each_estimator(method, estimator, device):
    config = toy.config(method, estimator=estimator, reset_optimiser=True)
    replay.compare(config, lambda where: toy.data(3, (8, 12, 10), where), device, FLOAT32)


def test_in_bfloat16(device):
    config = replay.short("erm", precision="bfloat16")
    replay.compare(config, replay.digits_for(config), device, BFLOAT16)


@pytest.mark.parametrize("network", ["convnet", "resnet18"])
def test_on_photographs(network, device, tmp_path, monkeypatch):
    replay.compare(*photographs(network, tmp_path, monkeypatch), device, CONVOLUTIONS)


def photographs(network, root, monkeypatch):
    monkeypatch.setattr(folder._OwnImages, "image_size", (32, 32))
    source = np.random.default_rng(0)
    for number in range(60):
        path = root / "photos" / f"domain-{number % 3}" / f"class-{number % 2}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(source.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(path)
    fields = {"method": "irmv1", "network": network, "batch_size": 8, "steps": 2, "warmup": 1}
    config = RunConfig(dataset="folder", data=root / "photos", **fields).resolve()
    return config, lambda where: load_data(config, where)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("method", ["irmv1", "bloc-irm"])
def test_training_reaches_its_usual_level_and_loads_without_a_gpu(method, precision, device):
    run = usual_level(method, device, precision)
    assert run.machine["device"] == device.type
    assert run.machine["tf32"] is False
    assert Store().get(run.id).load_model("cpu")(torch.rand(3, 2, 14, 14)).isfinite().all()


def usual_level(method, device, precision="float32"):
    """ERM has an average of 52% and a gap of 83 points. These have about 68% and 5."""
    run = train(RunConfig(method=method, precision=precision), device=str(device))
    if not (run.avg_acc > 0.64 and run.acc_gap < 0.2):
        raise replay.Disagreement(f"The average is {run.avg_acc:.1%}, the gap {run.acc_gap:.1%}.")
    return run
