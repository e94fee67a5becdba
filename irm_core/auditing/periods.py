"""A column of dates as periods of the calendar."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from irm_core.datasets.tabular import dates
from irm_core.tables import MISSING, Categories, Column

# NumPy's units, each with how many of them make a period.
_WITHIN_A_DAY = [("m", minutes) for minutes in (1, 10, 60, 120, 360)]
_LONGER = [
    *(("D", 1), ("D", 7), ("M", 1), ("M", 3)),
    *(("Y", years) for years in (1, 5, 10, 100, 1000)),
]
_MINUTES_IN_A_DAY = 24 * 60


@dataclass(frozen=True, eq=False)
class Times:
    minutes: NDArray[np.datetime64]
    """NaT where a row has none."""
    form: str

    @classmethod
    def of(cls, column: Column, form: str) -> Times:
        minutes = np.floor(dates.days(column, form) * _MINUTES_IN_A_DAY + 1e-3)
        return cls(minutes.astype("datetime64[m]"), form)

    def starts(self, most: int) -> NDArray[np.datetime64]:
        """Of the shortest periods of which at most so many have rows."""
        known = np.unique(self.minutes[~np.isnat(self.minutes)])
        has_clock = bool((known != known.astype("datetime64[D]")).any())
        for unit, count in _WITHIN_A_DAY * has_clock + _LONGER:
            kind = f"datetime64[{unit}]"
            starts = np.unique(known.astype(kind).astype(np.int64) // count * count).astype(kind)
            if len(starts) <= most:
                break
        return starts

    def between(self, edges: NDArray[np.datetime64]) -> Categories:
        first = -len("00:00") if self.form == dates.CLOCK else 0
        texts = [str(edge).replace("T", " ")[first:] for edge in edges]
        inner = [
            start if length == 1 else f"{start} until {end}"
            for (start, end), length in zip(
                pairwise(texts), np.diff(edges).astype(int), strict=True
            )
        ]
        names = [f"before {texts[0]}", *inner, f"{texts[-1]} or later"] if texts else ["any"]
        codes = np.searchsorted(edges.astype(self.minutes.dtype), self.minutes, side="right")
        return Categories(tuple(names), np.where(np.isnat(self.minutes), MISSING, codes))
