"""Whether two kinds of run really differ, beyond the luck of the seeds and of the test rows."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Self

from irm_core.results.groups import SeedGroup
from irm_core.results.matching import matched
from irm_core.results.naming import short_label
from irm_core.runs import Run
from irm_core.scores import catalogue, intervals
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.evaluation import Score
from irm_core.scores.headlines import sentence
from irm_core.scores.intervals import Interval, points
from irm_core.training.recounting import marks_of

METHOD = (
    "Differences are paired by seed, and their 95% intervals cover both the seeds and the test "
    "rows."
)


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: Interval | None
    """None if only one seed is shared."""

    @classmethod
    def between(
        cls,
        ours: Mapping[int, float],
        theirs: Mapping[int, float],
        over_rows: float,
        largest: float = 1.0,
    ) -> Self | None:
        """From each seed's figure, and from how far the test rows alone could move the result.

        Every seed meets the same rows, so more seeds do not lessen that part.
        """
        if not (values := [a - b for a, b in matched([ours, theirs]).values()]):
            return None
        mean = fmean(values)
        if not (over_seeds := intervals.mean_of(values)):
            return cls(mean, None)
        reach = math.hypot(over_seeds.high - mean, over_rows)
        return cls(mean, Interval(mean - reach, mean + reach).within(-largest, largest))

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
    is_collapsed: bool
    """A model that learned nothing has no gap, and still is not the better one."""
    collapsed: int
    """The shared seeds in which it learned nothing."""
    grid: Grid = DEFAULT_GRID

    def reading(self) -> str:
        """The result in a few words."""
        if self.is_collapsed:
            text = "Learned nothing"
        elif len(self.seeds) < 2:
            text = "One shared seed gives no interval" if self.seeds else "No shared seed"
        else:
            clear = [
                f"{_direction(measure, difference.mean)} {measure.name.lower()}"
                for measure, difference in self.differences.items()
                if difference.is_clear
            ]
            text = ", ".join(clear).capitalize() or "Within the noise"
        if self.collapsed and not self.is_collapsed:
            text += f"; {self.collapsed} of {len(self.seeds)} seeds learned nothing"
        return text + (f"; {self.diverged} left out as diverged" if self.diverged else "")


def _direction(measure: Measure, change: float) -> str:
    return (("lower", "higher") if measure.is_share else ("smaller", "larger"))[change > 0]


def paired(group: SeedGroup, reference: SeedGroup, grid: Grid = DEFAULT_GRID) -> Pairing:
    shared = matched({run.config.seed: run for run in own.runs} for own in (group, reference))
    finished = {seed: pair for seed, pair in shared.items() if all(run.score for run in pair)}
    sides = [[pair[side] for pair in finished.values()] for side in (0, 1)]
    scores = [*group.scores, *reference.scores]
    largest_gap = max((score.largest_gap(grid) for score in scores), default=1.0)
    differences: dict[Measure, Difference] = {}
    for measure in (measure for measure in catalogue.present(scores, grid=grid) if measure.better):
        ours, theirs = group.by_seed(measure, grid), reference.by_seed(measure, grid)
        if finished and ours and theirs:
            rows = reach_over_rows(sides[0], sides[1], measure, grid)
            found = Difference.between(ours, theirs, rows, 1 if measure.is_share else largest_gap)
            differences |= {measure: found} if found else {}
    diverged, collapsed = len(shared) - len(finished), sum(map(_stays_near_chance, sides[0]))
    is_collapsed = _stays_near_chance(group)
    return Pairing(tuple(finished), differences, diverged, is_collapsed, collapsed, grid)


def _stays_near_chance(model: Run | SeedGroup) -> bool:
    return bool(model.judgement and model.judgement.stays_near_chance)


def reach_over_rows(
    ours: Sequence[Run], theirs: Sequence[Run], measure: Measure, grid: Grid = DEFAULT_GRID
) -> float:
    """Half the 95% interval that the test rows leave on the difference of the two means.

    It is paired over the rows where each run's are known. Otherwise the two sides' own intervals
    are combined, which errs on the wide side.
    """
    if len(ours) < 2:  # one seed gets no interval, and an older run's rows take seconds
        return 0.0
    if not all(run.score and run.score.counts and _replicates(run) for run in (*ours, *theirs)):
        return math.hypot(*(_own_reach(side, measure, grid) for side in (ours, theirs)))
    from irm_core.scores import marks  # it brings NumPy

    return marks.reach([*map(_replicates, ours)], [*map(_replicates, theirs)], measure, grid)


def _own_reach(runs: Sequence[Run], measure: Measure, grid: Grid) -> float:
    found = (measure.estimate(run.score, grid) for run in runs if run.score)
    spans = [own.interval for own in found if own and own.interval]
    return fmean(span.high - span.low for span in spans) / 2 if spans else 0.0


@lru_cache(maxsize=256)
def _replicates(run: Run) -> list[Score]:
    if not (run.score and (found := marks_of(run))):
        return []
    from irm_core.scores import marks

    return marks.replicates(run.score, found["marks"], found.get("units", ()))


def headline(reference: str, pairings: Mapping[str, Pairing]) -> str:
    """Whether anything beats the reference."""
    reference = short_label(reference)
    if not (compared := {label: own for label, own in pairings.items() if own.differences}):
        return f"No other finished run shares a seed with {reference}, so none can be compared."
    if not (useful := {label: own for label, own in compared.items() if not own.is_collapsed}):
        return f"Nothing here beats {reference}: the other runs learned nothing useful."
    measure = _deciding(useful.values())
    each = {label: own.differences[measure] for label, own in useful.items()}
    label = max(
        each, key=lambda name: (each[name].is_clear and each[name].mean > 0, each[name].mean)
    )
    best, name, what = each[label], short_label(label), measure.name.lower() + measure.span
    size = f"{points(abs(best.mean))} points"
    if not best.interval:
        side = "above" if best.mean >= 0 else "below"
        core = f"{name} is {size} {side} {reference} in {what}, but one seed cannot rule out luck"
        return sentence(core)
    span, gap = f" (95% interval {best.interval.percent()})", _gap_clause(useful[label])
    if best.is_clear and best.mean > 0:
        return sentence(f"{name} beats {reference} by {size} in {what}", span, gap)
    opening = f"{reference} is best" if best.is_clear else f"Nothing clearly beats {reference}"
    nearest = f"the nearest, {name}," if len(each) > 1 else name
    core = f"{opening} in {what}: {nearest} differs by {100 * best.mean:+z.1f} points"
    return sentence(core, span, gap)


def _deciding(pairings: Collection[Pairing]) -> Measure:
    first, *others = (pairing.differences for pairing in pairings)
    shared = {measure: measure for measure in first if all(measure in own for own in others)}
    # The average varies only the first of two shortcuts, and so rewards following the second.
    if catalogue.SECOND_GAP in shared and catalogue.WORST_GROUP in shared:
        return catalogue.WORST_GROUP
    return shared.get(catalogue.HELD_OUT) or shared[catalogue.AVERAGE]


def _gap_clause(pairing: Pairing) -> str:
    """Of two shortcuts, one gap alone would mislead."""
    gap = pairing.differences.get(catalogue.GAP)
    if not (gap and gap.is_clear) or catalogue.SECOND_GAP in pairing.differences:
        return ""
    return (
        f", and its gap is {100 * abs(gap.mean):.0f} points {_direction(catalogue.GAP, gap.mean)}"
    )
