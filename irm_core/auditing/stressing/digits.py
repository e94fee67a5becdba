"""Shifts of the bundled images. They change the grey image, before a shortcut is painted on.

These are a few lines of torch each, and importing torchvision takes longer than all of them.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from irm_core.auditing.stressing.result import UNSHIFTED
from irm_core.auditing.stressing.trial import PICTURES, Change, Trial, noise
from irm_core.common import plurals
from irm_core.datasets.base import Pixels, Task
from irm_core.datasets.shifts.bundled import BundledDataset, inked
from irm_core.scores.evaluation import Score
from irm_core.training.scoring import score

DEGREES = (15, 30, 45)
DEVIATIONS = (0.1, 0.2, 0.4)
BLURS = (0.5, 1.0, 1.5)
PIXELS = (1, 2, 3)


def trials(
    dataset: BundledDataset, config: Task, model: nn.Module, device: torch.device
) -> tuple[list[Trial], str]:
    """The trials, and a sentence on what they score."""
    images, labels = dataset.images("test")
    grey = torch.from_numpy(images) / 255

    def measure(
        change: Change = torch.clone, brightness: float | None = None, marked: bool = True
    ) -> tuple[Score, Sequence[Pixels]]:
        shifted = (255 * change(grey)).numpy()
        paint = type(dataset).evaluation_set if marked else BundledDataset.evaluation_set
        asked = model if brightness is None else nn.Sequential(_InBothChannels(brightness), model)
        shown = shifted[:PICTURES]
        shown = dataset.with_marks(shown, labels[:PICTURES]) if marked else shown
        pictures = [_picture(image, n % 2, brightness) for n, image in enumerate(shown)]
        return score(asked, paint(dataset, shifted, labels, config, device)), pictures

    def changed(shift: str, level: float, title: str, change: Change) -> Trial:
        return Trial(shift, level, title, partial(measure, change))

    found = [
        Trial(UNSHIFTED, 0, "No shift", measure),
        Trial("grey", 0.5, "Colour removed", partial(measure, brightness=0.5)),
        Trial("unseen", 1, "An unseen colour", partial(measure, brightness=1.0)),
    ]
    if config.second_betas:
        found.append(Trial("unmarked", 0, "Mark removed", partial(measure, marked=False)))
    found += [changed("rotation", n, f"Rotated by {n}°", partial(rotated, n)) for n in DEGREES]
    found += [changed("noise", n, f"Noise of {n:g}", noise(n)) for n in DEVIATIONS]
    found += [changed("blur", n, f"Blur of {n:g} px", partial(blurred, n)) for n in BLURS]
    found += [changed("translation", n, f"Moved by {n} px", partial(moved, n)) for n in PIXELS]
    held = ", with the mark as reliable as in training" * bool(config.second_betas)
    return found, f"Accuracy at β = 0.5{held}, on all {plurals.count(len(labels), 'test image')}."


def rotated(degrees: float, images: Tensor) -> Tensor:
    """Anticlockwise about the centre, with bilinear interpolation."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = torch.tensor([[[cos, -sin, 0], [sin, cos, 0]]])
    grid = functional.affine_grid(turn, [1, *images.shape], align_corners=False)
    return functional.grid_sample(images[None], grid, align_corners=False)[0]


def blurred(deviation: float, images: Tensor) -> Tensor:
    """By a Gaussian, with black beyond the edges."""
    side = images.shape[-1]
    bell = torch.exp(-((torch.arange(1 - side, side) / deviation) ** 2) / 2)
    places = torch.arange(side)
    kernel = (bell / bell.sum())[places[:, None] - places + side - 1]
    # Weights this small change no pixel, and products with them are slow.
    kernel[kernel < 1e-6] = 0
    return kernel @ images @ kernel


def moved(pixels: int, images: Tensor) -> Tensor:
    """Down and to the right."""
    return functional.pad(images, (pixels, -pixels, pixels, -pixels))


class _InBothChannels(nn.Module):
    def __init__(self, brightness: float) -> None:
        super().__init__()
        self.brightness = brightness

    def forward(self, images: Tensor) -> Tensor:
        return self.brightness * (images + images.flip(1))


def _picture(grey: Pixels, colour: int, brightness: float | None) -> Pixels:
    if brightness is None:
        return inked(grey, colour)
    return np.repeat(brightness * grey[..., None], 3, axis=2).astype(np.uint8)
