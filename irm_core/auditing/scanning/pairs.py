"""Pairs of columns whose combinations hold errors that the two columns do not explain alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations

import numpy as np

from irm_core.auditing.counting import MAX_CROSSINGS
from irm_core.auditing.reading import Predictions
from irm_core.auditing.scanning import chance
from irm_core.auditing.scanning.chance import Evidence
from irm_core.common.lazy import Floats
from irm_core.tables import Categories

MOST_VALUES = 13
"""Twelve, and the rows without one."""
MOST_COLUMNS = 100

_ROWS_AT_ONCE = 2_048
_MOST_ROUNDS = 200
# In errors, for each value of a column.
_CLOSE_ENOUGH = 0.01


def how_many(columns: Sequence[Categories], labels: int) -> int:
    """How many of the first columns can be paired."""
    widths = accumulate(len(own.names) for own in columns[:MOST_COLUMNS])
    return sum(labels * width**2 <= MAX_CROSSINGS for width in widths)


def standing_out(
    columns: Sequence[Categories], predictions: Predictions, most_p: float
) -> Iterator[tuple[int, int, Evidence]]:
    """The places of the two columns, for each pair whose p-value is at most `most_p`."""
    sizes = [len(own.names) for own in columns]
    starts = np.cumsum([0, *sizes])
    rows, wrong = _every_table(columns, starts, predictions)
    by_shape = defaultdict(list)
    for first, second in combinations(range(len(columns)), 2):
        by_shape[sizes[first], sizes[second]].append((first, second))
    for (height, width), pairs in by_shape.items():
        top, left = starts[np.array(pairs).T][..., None, None]
        cells = np.s_[:, top + np.arange(height)[:, None], left + np.arange(width)]
        excess, variance = _beyond_each(rows[cells], wrong[cells])
        for at, (first, second) in enumerate(pairs):
            found = chance.of_excess(excess[:, :, at], variance[:, at])
            # Counting people is slow, and weakens the evidence, so only these pairs need it.
            if found.p_value <= most_p and predictions.units is not None:
                found = _among_people(columns[first], columns[second], predictions)
            if found.p_value <= most_p:
                yield first, second, found


def _every_table(
    columns: Sequence[Categories], starts: np.ndarray, predictions: Predictions
) -> tuple[Floats, Floats]:
    """The rows and the errors of each two values, as labels × values × values.

    One product of matrices counts them all, several times faster than a pass for each pair.
    """
    labels, width = len(predictions.labels.names), starts[-1]
    places = np.stack([own.codes for own in columns], axis=1)
    kinds = predictions.labels.codes + labels * ~predictions.correct
    counts = np.zeros((2 * labels, width, width))
    ends = np.bincount(kinds, minlength=2 * labels).cumsum()
    for table, rows in zip(counts, np.split(kinds.argsort(kind="stable"), ends[:-1]), strict=True):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            own = places[rows[start : start + _ROWS_AT_ONCE]] + starts[:-1]
            flags = np.zeros((len(own), width), np.float32)
            np.put_along_axis(flags, own, 1, axis=1)
            table += flags.T @ flags
    return counts[:labels] + counts[labels:], counts[labels:]


def _among_people(first: Categories, second: Categories, predictions: Predictions) -> Evidence:
    height, width = len(first.names), len(second.names)
    crossed = Categories(("",) * height * width, first.codes.astype(int) * width + second.codes)
    rows, wrong = (own.reshape(-1, height, width) for own in chance.tallies(crossed, predictions))
    return chance.of_excess(*_beyond_each(rows, wrong))


def _beyond_each(rows: Floats, wrong: Floats) -> tuple[Floats, Floats]:
    """For tables in the last two axes: each cell's excess under two explanations, and its variance.

    Two separate effects may multiply the errors, or multiply the right answers. Effects that add
    up, in points or in log odds, lie between those two.
    """
    expected = np.stack([_multiplied(rows, wrong), rows - _multiplied(rows, rows - wrong)])
    errors = expected.clip(0, rows).mean(axis=0)
    own = errors * (1 - errors / np.maximum(rows, 1e-9))
    across, down = own.sum(axis=-1, keepdims=True), own.sum(axis=-2, keepdims=True)
    rest = across.sum(axis=-2, keepdims=True) - across - down + own
    # That of a 2 × 2 table: the cell, the rest of its row, the rest of its column, and all others.
    parts = np.stack([own, across - own, down - own, rest])
    variance = (parts > 1e-6).all(axis=0) / (1 / np.maximum(parts, 1e-6)).sum(axis=0)
    # With two values, one's excess is the other's lack.
    height, width = (size - (size == 2) for size in rows.shape[-2:])
    excess, variance = (own[..., :height, :width] for own in (wrong - expected, variance))
    return excess.reshape(*excess.shape[:-2], -1), variance.reshape(*variance.shape[:-2], -1)


def _multiplied(rows: Floats, counts: Floats) -> Floats:
    """The counts if each value of each column had a factor, by iterative proportional fitting."""
    fitted, counts = (own.reshape(-1, *rows.shape[-2:]).copy() for own in (rows, counts))
    across, down = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    left = np.arange(len(fitted))
    for _ in range(_MOST_ROUNDS):
        own = fitted[left]
        own *= across[left] / np.maximum(own.sum(axis=2, keepdims=True), 1e-9)
        own *= down[left] / np.maximum(own.sum(axis=1, keepdims=True), 1e-9)
        fitted[left] = own
        misfit = np.abs(own.sum(axis=2, keepdims=True) - across[left]).max(axis=(1, 2))
        if not (left := left[misfit > _CLOSE_ENOUGH]).size:
            break
    return fitted.reshape(rows.shape)
