"""Whether two kinds of run really differ: differences paired by seed, with an interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from irm_core.results import measures
from irm_core.results.groups import SeedGroup
from irm_core.scores import intervals
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import Interval

MEASURES: dict[str, Callable[[Score, Grid], float | None]] = {
    "held-out": measures.HELD_OUT.of,
    "average": Score.average,
    "gap": Score.gap,
    "worst": Score.worst,
    "worst group": measures.WORST_GROUP.of,
}
_NOUNS = {"held-out": "held-out accuracy", "worst": "worst case"}


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: Interval | None
    """None if only one seed is shared."""

    @classmethod
    def of(cls, values: Sequence[float], largest: float = 1.0) -> Self:
        """From each seed's. With few seeds, Student's interval can pass the largest possible."""
        interval = intervals.mean_of(values)
        return cls(fmean(values), interval and interval.within(-largest, largest))

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval.holds(0)

    def points(self) -> str:
        """For example "+3.1 (0.4 to 5.8)"."""
        mean = f"{100 * self.mean:+z.1f}"
        return f"{mean} ({self.interval.percent()})" if self.interval else mean


@dataclass(frozen=True)
class Pairing:
    """A group against a reference, on the seeds with which both finished."""

    seeds: tuple[int, ...]
    differences: dict[str, Difference]
    """By measure, for those that every shared run has. It is empty if no seed is shared."""
    diverged: int
    """Shared seeds that are left out because either run diverged."""
    grid: Grid = DEFAULT_GRID

    def reading(self) -> str:
        """The result in a few words."""
        if len(self.seeds) < 2:
            text = "One shared seed gives no interval" if self.seeds else "No shared seed"
        else:
            clear = [
                f"{_direction(name, difference.mean)} {_NOUNS.get(name, name)}"
                for name, difference in self.differences.items()
                if difference.is_clear
            ]
            text = ", ".join(clear).capitalize() or "Within the noise"
        return text + (f"; {self.diverged} left out as diverged" if self.diverged else "")


def _direction(name: str, change: float) -> str:
    return (("smaller", "larger") if name == "gap" else ("lower", "higher"))[change > 0]


def paired(group: SeedGroup, reference: SeedGroup, grid: Grid = DEFAULT_GRID) -> Pairing:
    """One seed gives every method the same data, so pairing cancels the luck of the draw."""
    ours, theirs = ({run.config.seed: run.score for run in g.runs} for g in (group, reference))
    shared = sorted(ours.keys() & theirs.keys())
    pairs = {seed: (a, b) for seed in shared if (a := ours[seed]) and (b := theirs[seed])}
    largest_gap = max((s.largest_gap(grid) for pair in pairs.values() for s in pair), default=1.0)
    differences = {}
    for name, measure in MEASURES.items():
        both = [(measure(a, grid), measure(b, grid)) for a, b in pairs.values()]
        values = [a - b for a, b in both if a is not None and b is not None]
        if values and len(values) == len(pairs):
            differences[name] = Difference.of(values, largest_gap if name == "gap" else 1.0)
    return Pairing(tuple(pairs), differences, len(shared) - len(pairs), grid)
