"""Frozen features: computed once, and the same as a stored model computes."""

import shutil

import pytest
import torch

from irm_core import train
from irm_core.common.errors import InputError, IrmLabError
from irm_core.datasets import feature_cache
from irm_core.datasets.images import features
from irm_core.progress import Cancelled
from tests.datasets import made_up
from tests.datasets.made_up import config, images, load

FROZEN = {"network": "resnet18-frozen"}


@pytest.fixture
def root(tmp_path, weights):
    return made_up.tree(tmp_path / "set")


def computed(dataset="folder", root=None, **fields):
    """How many pictures went through the network."""
    reports = []
    load(dataset, root, reports.append, **FROZEN, **fields)
    return max((p.total for p in reports if p.stage == "Computing features"), default=0)


def test_only_new_or_changed_images_are_computed(root, tmp_path):
    assert computed(root=root) == 30
    assert computed(root=root, seed=1, held_out="art") == 0
    assert computed(root=shutil.copytree(root, tmp_path / "copy", copy_function=shutil.copy)) == 0
    before = images(load(root=root, **FROZEN).test.domains["sketch"])
    made_up.picture(root / "sketch/cat/0.png", red=4, size=(21, 21))
    assert computed(root=root) == 1
    after = images(load(root=root, **FROZEN).test.domains["sketch"])
    # One row changed and no other, so the held-out domain has no say in the scaling.
    assert (before != after).any(dim=1).sum() == 1


def test_a_painted_set_is_computed_once_for_every_beta_and_seed(data, weights):
    made_up.cifar(data / "cifar-10")
    assert computed("cifar-mnist") == 48
    assert computed("cifar-mnist", seed=3, train_betas=(0.5, 0.9)) == 0


def test_stopped_or_damaged_work_is_resumed(root, cache, monkeypatch):
    monkeypatch.setattr(feature_cache, "PART_ROWS", 10)
    monkeypatch.setitem(features.BATCH_PIXELS, "cpu", 5 * 32 * 32)
    monkeypatch.setattr("irm_core.progress.REPORT_SECONDS", 0)

    def cancel(progress):
        if progress.stage == "Computing features" and progress.done > 20:
            raise Cancelled

    assert train(config(root=root, **FROZEN), observer=cancel).status == "cancelled"
    assert computed(root=root) == 5
    parts = cache.glob("prepared/features-*/part-*")
    max(parts, key=lambda part: part.stat().st_size).write_bytes(b"damaged")
    assert computed(root=root) == 10


def test_a_stored_model_takes_images_and_gives_the_trained_logits(root, weights):
    run = train(config(root=root, **FROZEN, steps=20))
    assert "Stand-in weights" in run.message
    model = run.load_model()
    pixels = images(load(root=root).test.domains["sketch"])
    cached = load(root=root, **FROZEN).test.domains["sketch"]
    logits = model(pixels)
    torch.testing.assert_close(logits, model[-1](images(cached)), atol=1e-3, rtol=1e-3)
    assert ((logits[:, 0] > 0) == cached.labels).double().mean() == run.curve().acc.iloc[-1]
    assert model(torch.rand(3, 3, 40, 50)).shape == (3, 1)

    weights.unlink()
    weights.write_bytes(b"other weights")
    with pytest.raises(IrmLabError, match="other weights"):
        run.load_model()
    with pytest.raises(InputError, match="does not hold ResNet-18 weights"):
        train(config(root=root, **FROZEN))


def test_without_weights_nothing_is_downloaded_and_the_way_is_named(root, weights):
    weights.unlink()
    with pytest.raises(InputError, match=r"47 MB.*irm-lab data --download weights"):
        train(config(root=root, **FROZEN))


def test_pixels_are_streamed(root, monkeypatch):
    (environment, _) = load(root=root).train
    reads = []
    pictures = environment.stream.pictures
    read = pictures.read
    monkeypatch.setattr(pictures, "read", lambda row: reads.append(row) or read(row))
    for _ in range(2):
        environment.inputs(torch.tensor([0, 3]))
    assert len(reads) == 4 and not environment.resident
