"""Test environments of digits, drawn one example at a time as the papers describe them."""

import numpy as np
import torch

from irm_core import Store
from irm_core.common.paths import ASSETS
from irm_core.runs import run_id

REPEATS = 2


def shipped(config):
    return Store.of_shipped_runs().get(run_id(config))


def sampled(beta, mark_beta=None, change=lambda grey: grey):
    """Images and their noisy labels. `change` acts on N×14×14 grey images in [0, 1]."""
    with np.load(ASSETS / "mnist.npz") as bundle:
        grey, digits = change(bundle["test_images"] / np.float32(255)), bundle["test_classes"]
    grey, digits = np.tile(grey, (REPEATS, 1, 1)), np.tile(digits, REPEATS)
    random = np.random.default_rng(1)
    labels = (digits < 5) ^ (random.random(len(digits)) < 0.25)
    if mark_beta is not None:
        right = labels ^ (random.random(len(labels)) < mark_beta)
        grey[~right, :2, :2] = grey[right, :2, -2:] = 1
    colours = labels ^ (random.random(len(labels)) < beta)
    images = np.zeros((len(labels), 2, 14, 14), np.float32)
    images[np.arange(len(labels)), colours.astype(int)] = grey
    return torch.from_numpy(images), torch.from_numpy(labels)


@torch.no_grad()
def accuracy(model, images, labels):
    return float(((model(images)[:, 0] > 0) == labels).float().mean())
