"""A column as a few groups of rows: its values, bins of its numbers, or periods of its dates."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.periods import Times
from irm_core.common import InputError, checks
from irm_core.datasets.tabular import dates
from irm_core.tables import MISSING, Categories, Column, ids, listed

MAX_ENVIRONMENTS = 200
NO_VALUE = "(no value)"
FEW_NUMBERS = 12

_MOST_BINS = 5
_ROWS_IN_A_BIN = 100
GLANCE = 2_000


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    values: Categories
    is_binned: bool = False
    paired: Sequence[int] | None = field(default=None, repr=False)
    """For each label, the code of the value that agrees with it. It makes a β curve."""
    has_direction: bool = True
    """It has none if the model's own answers decided the pairing."""
    notes: tuple[str, ...] = ()

    def take(self, rows: NDArray[np.int64]) -> Grouping:
        values = dataclasses.replace(self.values, codes=self.values.codes[rows])
        return dataclasses.replace(self, values=values)

    def with_missing(self) -> Grouping:
        """With one more group for the rows that have no value, if there are any."""
        names, codes = self.values.names, self.values.codes
        if not (lacking := codes == MISSING).any():
            return self
        values = Categories((*names, NO_VALUE), np.where(lacking, len(names), codes))
        return dataclasses.replace(self, values=values)

    def pairing(self, labels: Categories) -> Mapping[str, str]:
        pairs = zip(labels.names, self.paired or (), strict=False)
        return {label: self.values.names[code] for label, code in pairs}


def most_values(role: str, labels: int) -> int:
    """Numbers with more values than this are measurements. Up to it they may be codes."""
    return MAX_ENVIRONMENTS if role == "environment" else max(FEW_NUMBERS, labels + 2)


def grouped(
    column: Column, most: int, edges: Sequence[float] | None = None, *, allow_missing: bool = False
) -> Grouping:
    """With no edges given, a column of many numbers gets its own. Empty edges keep each value."""
    if edges or (edges is None and is_measurement(column, most)):
        found = binned(column.name, column.numbers(allow_missing=True), edges)
    elif edges is None and has_more_values(column, most) and (times := times_in(column)):
        found = in_periods(column.name, times, times.starts(FEW_NUMBERS)[1:])
    else:
        found = of_values(column)
    if not allow_missing and (found.values.codes == MISSING).any():
        column.refuse_missing("Fill it in, remove the row, or allow such rows (--allow-missing).")
    return found.with_missing()


def of_values(column: Column) -> Grouping:
    values = column.categories(allow_missing=True)
    return Grouping(column.name, values, notes=values.notes)


def is_measurement(column: Column, most: int) -> bool:
    if ids.holds_codes(column.name) or not has_more_values(column, most):
        return False
    return column.is_mostly_numbers()


def times_in(column: Column) -> Times | None:
    """Values that only look like dates, such as version 1.0.12, are groups if they are few."""
    try:
        return Times.of(column, form) if (form := dates.format_of(column)) else None
    except InputError:
        if len(column.counts) >= MAX_ENVIRONMENTS:
            raise
    return None


def has_more_values(column: Column, most: int) -> bool:
    return len(set(column.cells[:GLANCE])) > most or len(column.counts) > most


def binned(
    column: str, numbers: NDArray[np.float64], given: Sequence[float] | None = None
) -> Grouping:
    known, name = numbers[~np.isnan(numbers)], checks.shown(column)
    found = in_bins(column, numbers, given or round_quantiles(known))
    if given and len(found.values.names) < 2:
        span = f" It runs from {_text(known.min())} to {_text(known.max())}." if known.size else ""
        raise InputError(f"The bins do not divide column {name}.{span}")
    advice = "" if given else " You can choose other edges (--bins EDGES)."
    return dataclasses.replace(found, notes=(found.notes[0] + advice,))


def in_bins(column: str, numbers: NDArray[np.float64], edges: Sequence[float]) -> Grouping:
    is_known = ~np.isnan(numbers)
    places = np.searchsorted(edges, numbers[is_known], side="right")
    used = np.flatnonzero(np.bincount(places))
    codes = np.full(len(numbers), MISSING)
    codes[is_known] = np.searchsorted(used, places)
    every = _bin_names(edges)
    names = tuple(every[place] for place in used)
    note = f"Column {checks.shown(column)} holds numbers, which are put in bins: {listed(names)}."
    return Grouping(column, Categories(names, codes), is_binned=True, notes=(note,))


def in_periods(column: str, times: Times, edges: NDArray[np.datetime64]) -> Grouping:
    values = times.between(edges)
    note = f"Column {checks.shown(column)} holds dates, which are put in periods."
    return Grouping(column, values, is_binned=True, notes=(note,))


def crossed(first: Categories, second: Categories) -> Categories:
    width = len(second.names)
    used, codes = np.unique(first.codes.astype(int) * width + second.codes, return_inverse=True)
    names = (f"{first.names[code // width]}, {second.names[code % width]}" for code in used)
    return Categories(tuple(names), codes)


def round_quantiles(numbers: NDArray[np.float64]) -> list[float]:
    """Edges that part the rows about equally. They never depend on the answers."""
    count = min(max(len(numbers) // _ROWS_IN_A_BIN, 2), _MOST_BINS)
    shares = np.linspace(0, 1, count + 1)
    marks = np.unique(np.quantile(numbers, shares, method="inverted_cdf")).tolist()
    if len(marks) < 3:  # most rows have the lowest value, or the highest
        return np.unique(numbers)[-1 if np.median(numbers) == marks[-1] else 1 :][:1].tolist()
    return sorted(
        {
            _rounded(mark, min(mark - below, above - mark) / 2)
            for below, mark, above in zip(marks, marks[1:], marks[2:], strict=False)
        }
    )


def _rounded(number: float, room: float) -> float:
    """To the coarsest of ..., 0.5, 1, 5, 10, ... that is within `room`."""
    if not 1e-300 < room < 1e300:
        return number
    power = 10.0 ** math.floor(math.log10(room))
    step = 5 * power if 5 * power <= room else power
    return float(f"{round(number / step) * step:.15g}")


def _bin_names(edges: Sequence[float]) -> list[str]:
    if not edges:
        return ["any"]
    texts = list(map(_text, edges))
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *inner, f"{texts[-1]} or more"]


def _text(number: float) -> str:
    return f"{number:z.15g}"
