"""Grey images in one of two colours. Colour c puts the image in channel c."""

from __future__ import annotations

from collections.abc import Iterator

from irm_core.common.lazy import Tensor, torch
from irm_core.common.randomness import generator
from irm_core.datasets.base import Task
from irm_core.datasets.environments import Environment


class ColouredEnvironment(Environment):
    """Keeps the grey images, sorted by colour, and colours a batch when it is drawn."""

    def __init__(self, grey: Tensor, colours: Tensor, labels: Tensor, device: torch.device) -> None:
        self.order = colours.argsort(stable=True)
        self.first_of_colour_1 = int((colours == 0).sum())
        # Bytes, because gathering random rows is bound by memory and floats outgrow the cache.
        self._grey = grey[self.order, None].to(device)  # N×1×H×W
        self._channels = torch.eye(2)[colours[self.order], :, None, None].to(device)  # N×2×1×1
        self.labels = labels[self.order].to(device)
        self.attributes = colours[self.order].to(device)

    def inputs(self, indices: Tensor) -> Tensor:
        return self.grey(indices) * self._channels.index_select(0, indices)

    def grey(self, indices: Tensor) -> Tensor:
        return self._grey.index_select(0, indices).float().mul_(1 / 255)


def flipped(bits: Tensor, rate: float, source: torch.Generator) -> Tensor:
    return bits ^ (torch.rand(len(bits), generator=source) < rate)


def dealt_environments(clean: Tensor, config: Task) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Shuffle the images and deal them out. For each training β: rows, attributes, noisy labels."""
    source, betas = generator(config.seed, "data"), config.train_betas or ()
    order = torch.randperm(len(clean), generator=source)
    noisy = flipped(clean, config.label_noise or 0.0, source)
    for first, beta in enumerate(betas):
        rows = order[first :: len(betas)]
        yield rows, flipped(noisy[rows], beta, source), noisy[rows]
