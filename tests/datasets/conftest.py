import pytest
import safetensors.torch
import torch

from irm_core.datasets import DATASETS, folder
from irm_core.models import backbones


@pytest.fixture(autouse=True)
def small_photographs(monkeypatch):
    """At 224 pixels every image would cost a twentieth of a second."""
    for owner in (folder._OwnImages, *(type(DATASETS[n]) for n in ("pacs", "vlcs", "celeba"))):
        monkeypatch.setattr(owner, "image_size", (16, 16))


@pytest.fixture
def data(cache):
    """The data folder."""
    (cache / "data").mkdir(parents=True)
    return cache / "data"


@pytest.fixture(scope="session")
def random_weights(tmp_path_factory):
    from torchvision.models import resnet18

    path = tmp_path_factory.mktemp("weights") / backbones.RESNET_FILE
    with torch.random.fork_rng():
        torch.manual_seed(0)
        safetensors.torch.save_file(resnet18().state_dict(), path)
    return path


@pytest.fixture
def weights(data, random_weights):
    """A stand-in for the ImageNet weights, where the product looks for them."""
    (data / backbones.RESNET_FILE).hardlink_to(random_weights)
    return data / backbones.RESNET_FILE
