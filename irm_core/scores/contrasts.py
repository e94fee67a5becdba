"""Whether two cells of one label differ by more than chance explains."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

from irm_core.scores.cells import Cell, by_label
from irm_core.scores.intervals import Interval, is_over

UNEVEN_MARGIN = 0.10
FALSE_ALARMS = 0.02
"""Well under the usual 5%, because a user judges many models."""


class Contrast(NamedTuple):
    better: Cell
    worse: Cell

    @property
    def difference(self) -> float:
        return self.better.acc - self.worse.acc


def spread(cells: Iterable[Cell]) -> float:
    """The largest difference between two cells of one label, whether or not it is luck."""
    labels = ([cell.acc for cell in part] for part in by_label(cells).values())
    return max((max(accs) - min(accs) for accs in labels), default=0.0)


def uneven(cells: Iterable[Cell]) -> Contrast | None:
    """Two cells of one label that differ by more than the margin, and not by luck, if any do.

    This is Fisher's exact test with Bonferroni's correction for every pair within a label. If no
    cells truly differ, a pair is found at most FALSE_ALARMS of the time, however small they are.
    """
    labels = by_label(cells).values()
    pairs = sum(math.comb(len(part), 2) for part in labels)
    tail = FALSE_ALARMS / 2 / max(pairs, 1)
    found = (next(_contrasts(part, tail), None) for part in labels)
    return max(filter(None, found), key=lambda contrast: contrast.difference, default=None)


def _contrasts(cells: Sequence[Cell], tail: float) -> Iterator[Contrast]:
    if not is_over(spread(cells), UNEVEN_MARGIN):
        return
    # There can be millions of pairs. Two cells whose intervals overlap at z / √2 are less than
    # z standard errors apart, so only the others are tested, the farthest apart first.
    z = -NormalDist().inv_cdf(tail) / math.sqrt(2)
    distinct = {cell.tally: cell for cell in reversed(cells)}.values()
    bounded = [(_wilson(cell, z), cell) for cell in distinct]
    lowest_first = sorted(bounded, key=lambda item: item[0].high)
    for bounds, better in sorted(bounded, key=lambda item: -item[0].low):
        for other_bounds, worse in lowest_first:
            if other_bounds.high >= bounds.low:
                break
            counts = (*_independent(better), *_independent(worse))
            if is_over(better.acc - worse.acc, UNEVEN_MARGIN) and fisher_tail(*counts) <= tail:
                yield Contrast(better, worse)


def _independent(cell: Cell) -> tuple[int, int]:
    """The right answers and the rows that it is worth."""
    rows = round(cell.tally.independent)
    return round(cell.acc * rows), rows


def _wilson(cell: Cell, z: float) -> Interval:
    padded = cell.rows + z**2
    reach = z * math.sqrt(max(cell.correct * (1 - cell.acc), 0) + z**2 / 4) / padded
    return Interval(-reach, reach).shifted((cell.correct + z**2 / 2) / padded)


@lru_cache(maxsize=4096)
def fisher_tail(right: int, rows: int, other_right: int, other_rows: int) -> float:
    """The chance that the better of two equal cells gets at least so many of the right answers."""
    all_right = right + other_right
    term = math.exp(
        _log_comb(rows, right)
        + _log_comb(other_rows, other_right)
        - _log_comb(rows + other_rows, all_right)
    )
    total = 0.0
    while term > total * 1e-12:
        total += term
        left = all_right - right
        term *= (rows - right) * left / ((right + 1) * (other_rows - left + 1))
        right += 1
    return total


def _log_comb(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
