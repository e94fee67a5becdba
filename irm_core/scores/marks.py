"""Which test rows a model got right, so that two models can be compared row by row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from irm_core.scores.betas import Grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import student_quantile

BLOCKS = 60


def replicates(score: Score, marks: Sequence[int], units: Sequence[int] = ()) -> list[Score]:
    """The score with each of up to BLOCKS random blocks of rows counted twice.

    A row's mark is twice the number of its cell, plus one if the answer is right. Its block
    depends only on its unit, or else its place, so models that met the same rows share blocks.
    """
    assert score.counts
    cells = score.counts.cells
    distinct, unit = np.unique(units or range(len(marks)), return_inverse=True)
    count = min(max(len(distinct), 2), BLOCKS)
    blocks = np.random.RandomState(0).permutation(len(distinct))[unit] % count
    places = blocks * 2 * len(cells) + np.array(marks)
    tallies = np.bincount(places, minlength=count * 2 * len(cells)).reshape(count, -1, 2)

    def counted(outcomes: list[list[int]]) -> Counts:
        assert score.counts
        pairs = zip(cells, outcomes, strict=True)
        own = (cell._replace(correct=right, rows=wrong + right) for cell, (wrong, right) in pairs)
        return replace(score.counts, cells=tuple(own))

    return [score.recounted(counted(own)) for own in (tallies + tallies.sum(axis=0)).tolist()]


def reach(
    ours: Sequence[Sequence[Score]], theirs: Sequence[Sequence[Score]], measure: Measure, grid: Grid
) -> float:
    """Half the 95% interval over the test rows of a difference, from each seed's replicates."""
    first, second = (
        np.mean([[measure.of(score, grid) or 0.0 for score in seed] for seed in side], axis=0)
        for side in (ours, theirs)
    )
    return jackknife(first - second)


def jackknife(figures: NDArray[np.float64]) -> float:
    """Half the 95% interval of a figure, from its value in each replicate.

    This is the jackknife by blocks. Adding a block, unlike leaving it out, empties no cell.
    """
    blocks = len(figures)
    variance = np.var(figures, ddof=1) * blocks * (1 + 1 / blocks) ** 2
    return student_quantile(blocks - 1) * math.sqrt(variance)
