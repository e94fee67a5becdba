"""Whether two kinds of run really differ: differences paired by seed, with an interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from irm_core.results.groups import SeedGroup
from irm_core.results.matching import matched
from irm_core.scores import catalogue, intervals
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.intervals import Interval


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: Interval | None
    """None if only one seed is shared."""

    @classmethod
    def between(
        cls, ours: Mapping[int, float], theirs: Mapping[int, float], largest: float = 1.0
    ) -> Self | None:
        """From each seed's figure. With few, Student's interval can pass the largest possible."""
        if not (values := [a - b for a, b in matched([ours, theirs]).values()]):
            return None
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
    differences: dict[Measure, Difference]
    """For each figure that every shared run has. It is empty if no seed is shared."""
    diverged: int
    """Shared seeds that are left out because either run diverged."""
    grid: Grid = DEFAULT_GRID

    def reading(self) -> str:
        """The result in a few words."""
        if len(self.seeds) < 2:
            text = "One shared seed gives no interval" if self.seeds else "No shared seed"
        else:
            clear = [
                f"{_direction(measure, difference.mean)} {measure.name.lower()}"
                for measure, difference in self.differences.items()
                if difference.is_clear
            ]
            text = ", ".join(clear).capitalize() or "Within the noise"
        return text + (f"; {self.diverged} left out as diverged" if self.diverged else "")


def _direction(measure: Measure, change: float) -> str:
    return (("lower", "higher") if measure.is_share else ("smaller", "larger"))[change > 0]


def paired(group: SeedGroup, reference: SeedGroup, grid: Grid = DEFAULT_GRID) -> Pairing:
    shared = matched({run.config.seed: run.score for run in g.runs} for g in (group, reference))
    seeds = tuple(seed for seed, scores in shared.items() if all(scores))
    scores = [*group.scores, *reference.scores]
    largest_gap = max((score.largest_gap(grid) for score in scores), default=1.0)
    differences = {}
    for measure in catalogue.present(scores):
        sides = group.by_seed(measure, grid), reference.by_seed(measure, grid)
        found = Difference.between(*sides, 1.0 if measure.is_share else largest_gap)
        if found and measure.better:
            differences[measure] = found
    return Pairing(seeds, differences, len(shared) - len(seeds), grid)
