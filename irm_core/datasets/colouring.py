"""Grey images in one of two colours. Colour c puts the image in channel c."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from irm_core.config import RunConfig
from irm_core.datasets.environments import PIECE_ROWS, Environment, OneChannel, Piece, ShiftSet
from irm_core.randomness import generator


class ColouredEnvironment(Environment):
    """Keeps the grey images, sorted by colour, so that a batch can skip its empty channel."""

    def __init__(self, grey: Tensor, colours: Tensor, labels: Tensor, device: torch.device) -> None:
        self.order = colours.argsort(stable=True)
        self._first_of_colour_1 = int((colours == 0).sum())
        # Bytes, because gathering random rows is bound by memory and floats outgrow the cache.
        self._grey = grey[self.order, None].to(device)  # N×1×H×W
        self._channels = torch.eye(2)[colours[self.order], :, None, None].to(device)  # N×2×1×1
        self.labels = labels[self.order].to(device)

    def inputs(self, indices: Tensor) -> Tensor:
        return self._pixels(indices) * self._channels.index_select(0, indices)

    def pieces(self, indices: Tensor) -> tuple[list[Piece], Tensor]:
        is_colour_1 = indices >= self._first_of_colour_1
        by_colour = [indices[~is_colour_1], indices[is_colour_1]]
        pieces: list[Piece] = [
            OneChannel(self._pixels(part).flatten(1), colour)
            for colour, rows in enumerate(by_colour)
            for part in rows.split(PIECE_ROWS)
        ]
        return pieces, torch.cat(by_colour)

    def _pixels(self, indices: Tensor) -> Tensor:
        return self._grey.index_select(0, indices).float().mul_(1 / 255)


def flipped(bits: Tensor, rate: float, source: torch.Generator) -> Tensor:
    return bits ^ (torch.rand(len(bits), generator=source) < rate)


def dealt_environments(clean: Tensor, config: RunConfig) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Shuffle the images and deal them out. For each training β: rows, attributes, noisy labels."""
    source, betas = generator(config.seed, "data"), config.train_betas or ()
    order = torch.randperm(len(clean), generator=source)
    noisy = flipped(clean, config.label_noise or 0.0, source)
    for first, beta in enumerate(betas):
        rows = order[first :: len(betas)]
        yield rows, flipped(noisy[rows], beta, source), noisy[rows]


def training_environments(
    images: NDArray[np.uint8], clean: NDArray[np.int64], config: RunConfig, device: torch.device
) -> list[Environment]:
    grey = torch.from_numpy(images)
    return [
        ColouredEnvironment(grey[rows], colours, labels, device)
        for rows, colours, labels in dealt_environments(torch.from_numpy(clean), config)
    ]


def evaluation_set(
    images: NDArray[np.uint8], clean: NDArray[np.int64], label_noise: float, device: torch.device
) -> ShiftSet:
    """Every image in both colours."""
    grey, labels = torch.from_numpy(images), torch.from_numpy(clean)
    agree = ColouredEnvironment(grey, labels, labels, device)
    disagree = ColouredEnvironment(grey, 1 - labels, labels, device)
    return ShiftSet(agree, disagree, label_noise, (agree.order.argsort(), disagree.order.argsort()))
