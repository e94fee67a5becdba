"""A cell is one label with one attribute value, or with one environment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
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
    design_effect: float = 1.0

    @property
    def acc(self) -> float:
        return self.correct / self.rows

    @property
    def tally(self) -> Tally:
        return Tally(self.correct, self.rows, self.design_effect)

    @property
    def interval(self) -> Interval:
        return intervals.proportion(self.tally)

    def to_json(self) -> dict[str, Any]:
        low, high = self.interval
        place = {"label": self.label, "group": self.group, "rows": self.rows}
        return place | {"acc": self.acc, "low": low, "high": high}


def parted(cells: Iterable[Cell], by: Callable[[Cell], Any]) -> dict[Any, list[Cell]]:
    parts = defaultdict(list)
    for cell in cells:
        parts[by(cell)].append(cell)
    return parts


def by_label(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    return parted(cells, attrgetter("label"))


def by_group(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    return parted(cells, attrgetter("group"))


def pooled(cells: Sequence[Cell]) -> Tally:
    correct: float = 0
    rows, variance = 0, 0.0
    for cell in cells:  # thrice as fast as sums, and a listing pools 50,000 times
        correct += cell.correct
        rows += cell.rows
        variance += cell.rows * cell.design_effect
    return Tally(correct, rows, variance / rows if rows else 1.0)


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
        total = right = expected = sway = 0.0
        for source in groups[cell.group]:
            chance, acc = (1 - noise, source.acc) if source is cell else (noise, 1 - source.acc)
            weight = chance * sizes[source.label]
            total += weight
            right += weight * acc
            expected += chance * source.rows
            sway += weight**2 / source.rows
        # A small source that weighs much makes the cell less sure than its expected rows suggest.
        rows = max(round(min(expected, total**2 / sway)), 1)
        effect = min(max(source.design_effect for source in groups[cell.group]), rows)
        noisy.append(cell._replace(correct=right / total * rows, rows=rows, design_effect=effect))
    return tuple(noisy)


def mean_over(models: Sequence[Sequence[Cell]]) -> tuple[Cell, ...]:
    """Each cell's mean accuracy. The models met the same test rows, so rows do not add up."""
    same = parted((cell for cells in models for cell in cells), lambda c: (c.label, c.group))
    return tuple(
        cells[0]._replace(correct=cells[0].rows * fmean(cell.acc for cell in cells))
        for cells in same.values()
    )


def stored(values: dict[str, Any]) -> dict[str, Any]:
    """The fields of a cell or a domain for a record, which has a design effect only if needed."""
    return {name: value for name, value in values.items() if (name, value) != ("design_effect", 1)}
