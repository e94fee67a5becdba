"""A cell is one label with one attribute value, or with one environment."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from irm_core.scores import intervals
from irm_core.scores.intervals import Interval, Tally


class Cell(NamedTuple):
    label: str
    group: str
    correct: float
    """A whole number, unless it is an expectation over label noise or a mean over seeds."""
    rows: int
    agrees: bool | None = None
    """Whether the attribute value is the label's own. Environments have no such side."""

    @property
    def acc(self) -> float:
        return self.correct / self.rows

    @property
    def tally(self) -> Tally:
        return Tally(self.correct, self.rows)

    @property
    def interval(self) -> Interval:
        return intervals.proportion(self.tally)

    def to_json(self) -> dict[str, Any]:
        place = {"label": self.label, "group": self.group, "rows": self.rows}
        return place | {"acc": self.acc} | self.interval._asdict()


def parted(cells: Iterable[Cell], by: Callable[[Cell], Any]) -> dict[Any, list[Cell]]:
    parts = defaultdict(list)
    for cell in cells:
        parts[by(cell)].append(cell)
    return parts


def by_label(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    return parted(cells, lambda cell: cell.label)


def by_group(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    return parted(cells, lambda cell: cell.group)


def pooled(cells: Sequence[Cell]) -> Tally:
    return Tally(sum(cell.correct for cell in cells), sum(cell.rows for cell in cells))


def worst(cells: Iterable[Cell]) -> Cell:
    """Of equally bad cells, the largest."""
    return min(cells, key=lambda cell: (cell.acc, -cell.rows))


def balanced_terms(cells: Iterable[Cell], *, even_sides: bool = False) -> list[tuple[float, Tally]]:
    """Balanced accuracy as Σ weight · accuracy. With even sides, it is that at β = 0.5."""
    labels = by_label(cells).values()
    terms = []
    for label in labels:
        sides = list(parted(label, lambda cell: cell.agrees).values()) if even_sides else [label]
        terms += [(1 / len(labels) / len(sides), pooled(side)) for side in sides]
    return terms


def with_label_noise(cells: Sequence[Cell], noise: float) -> tuple[Cell, ...]:
    """The cells by noisy label, given those by clean label. There are two labels.

    A cell keeps most of its rows and gains some of the other label's, for which a wrong answer
    is now right. As in the curve, the two are mixed by the labels' shares of the whole set.
    """
    if not noise:
        return tuple(cells)
    sizes = {label: pooled(part).examples for label, part in by_label(cells).items()}
    groups, noisy = by_group(cells), []
    for cell in cells:
        sources = [
            (1 - noise, other, other.acc) if other is cell else (noise, other, 1 - other.acc)
            for other in groups[cell.group]
        ]
        weights = [chance * sizes[other.label] for chance, other, _ in sources]
        acc = fmean([acc for _, _, acc in sources], weights)
        expected = sum(chance * other.rows for chance, other, _ in sources)
        # A small source that weighs much makes the cell less sure than its expected rows suggest.
        worth = sum(weights) ** 2 / sum(
            weight**2 / other.rows for weight, (_, other, _) in zip(weights, sources, strict=True)
        )
        rows = max(round(min(expected, worth)), 1)
        noisy.append(cell._replace(correct=acc * rows, rows=rows))
    return tuple(noisy)


def mean_over(models: Sequence[Sequence[Cell]]) -> tuple[Cell, ...]:
    """Each cell's mean accuracy. The models met the same test rows, so rows do not add up."""
    same = parted((cell for cells in models for cell in cells), lambda c: (c.label, c.group))
    return tuple(
        cells[0]._replace(correct=cells[0].rows * fmean(cell.acc for cell in cells))
        for cells in same.values()
    )
