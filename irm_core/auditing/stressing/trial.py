"""One shifted test set, and its row of the result."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irm_core.auditing.stressing.result import StressRow
from irm_core.common.randomness import generator
from irm_core.datasets.base import Pixels
from irm_core.scores.evaluation import DomainScore, Score
from irm_core.scores.intervals import proportion

PICTURES = 4
_PICTURE_HEIGHT = 56

Change = Callable[[Tensor], Tensor]


class Trial(NamedTuple):
    shift: str
    level: float
    title: str
    measure: Callable[[], tuple[Score, Sequence[Pixels]]]
    """The model's score on the shifted images, and the first few of those."""

    def row(self) -> StressRow:
        score, pictures = self.measure()
        if isinstance(score, DomainScore) and len(score.domains) == 1:
            interval = proportion(score.domains[0].tally)
        else:
            assert score.uncertainty
            interval = score.uncertainty.average([0.5])
        acc = score.average([0.5])
        return StressRow(self.shift, float(self.level), self.title, acc, interval, _strip(pictures))


def noise(deviation: float) -> Change:
    """Every run meets the same noise, so that two runs can be compared."""
    source = generator(0, "stress")
    return lambda images: (images + deviation * torch.randn(images.shape, generator=source)).clamp(
        0, 1
    )


def _strip(pictures: Sequence[Pixels]) -> bytes:
    joined, file = Image.fromarray(np.concatenate(list(pictures), axis=1)), io.BytesIO()
    width = round(joined.width * _PICTURE_HEIGHT / joined.height)
    joined.resize((width, _PICTURE_HEIGHT), Image.Resampling.BICUBIC).save(file, "PNG")
    return file.getvalue()
