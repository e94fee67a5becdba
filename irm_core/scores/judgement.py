"""The rules of a verdict: which one, how strong and how sure, for one model or over seeds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from irm_core.scores import contrasts, intervals
from irm_core.scores.cells import Cell, mean_over
from irm_core.scores.contrasts import Contrast
from irm_core.scores.intervals import Interval, Tally, is_over

VERDICT_MARGIN = 0.05
SLIGHT_LIMIT = 0.15
SEEDS_FOR_STUDENT = 5
"""With fewer, Student's interval is too wide to read, and their range stands in for it."""


@dataclass(frozen=True)
class Estimate:
    """A figure. Its interval costs far more than it does, and lists of runs seldom need one."""

    value: float
    find_interval: Callable[[], Interval | None]
    seeds: Sequence[float] = ()
    """Each seed's own value, if it is their mean."""

    @cached_property
    def interval(self) -> Interval | None:
        return self.find_interval()

    def __reduce__(self) -> tuple[Any, ...]:
        """A run is sent to a worker with its figures, and a lambda cannot be pickled."""
        return Estimate, (self.value, partial(copy, self.interval), self.seeds)

    @property
    def goes_by_seeds(self) -> bool:
        """Whether the seeds leave more open than the test rows do."""
        return len(self.seeds) > 1 and self.interval == _over(self.seeds)

    @property
    def interval_name(self) -> str:
        is_range = self.goes_by_seeds and len(self.seeds) < SEEDS_FOR_STUDENT
        return "seeds' range" if is_range else "95% interval"

    @classmethod
    def of_share(cls, tally: Tally) -> Estimate:
        return cls(tally.acc, lambda: intervals.proportion(tally))

    @classmethod
    def of_sum(cls, terms: Sequence[tuple[float, Tally]]) -> Estimate:
        value = sum(weight * tally.acc for weight, tally in terms)
        return cls(value, lambda: intervals.weighted_sum(terms).within(0, 1))

    @classmethod
    def largest(cls, estimates: Sequence[Estimate]) -> Estimate:
        return cls(max(e.value for e in estimates), lambda: _bounds(max, estimates))

    @classmethod
    def over_seeds(cls, estimates: Sequence[Estimate]) -> Estimate:
        """Seeds that agree cannot make a small test set tell more, so the wider interval counts."""
        values = [estimate.value for estimate in estimates]

        def interval() -> Interval | None:
            known = filter(None, (_over(values), _bounds(fmean, estimates)))
            return max(known, key=lambda found: found.high - found.low, default=None)

        return cls(fmean(values), interval, values)

    def above(self, level: float) -> Estimate:
        return Estimate(self.value - level, lambda: self.interval and self.interval.shifted(-level))


def _over(seeds: Sequence[float]) -> Interval | None:
    if len(seeds) < SEEDS_FOR_STUDENT:
        return Interval(min(seeds), max(seeds))
    return intervals.mean_of(seeds)


def _bounds(
    fold: Callable[[Sequence[float]], float], estimates: Sequence[Estimate]
) -> Interval | None:
    found = [estimate.interval for estimate in estimates if estimate.interval]
    return Interval(*map(fold, zip(*found, strict=True))) if found else None


@dataclass(frozen=True)
class Judgement:
    gap: Estimate
    lead: Estimate
    """How far accuracy is above chance; for domains, over all rows or in the best domain."""
    accuracies: Mapping[str, float]
    """In each domain, or at the two ends of the curve."""
    cells: Sequence[Cell] = ()
    slope: float | None = None
    """The signed gap of a β curve. Domains have none."""
    each: Sequence[Judgement] = ()
    """Those of the seeds, if it stands for several."""
    ceiling: float = 1.0
    """The best accuracy that the label noise allows without any shortcut."""
    at_half: Estimate | None = None
    """The accuracy at β = 0.5; of two shortcuts, at the first's."""
    shortcut: str = ""
    """Its name, if the data has two."""
    by_shortcut: Sequence[Judgement] = ()
    largest_gap: float = 1.0
    """That any model could have. Student's interval over a few seeds can reach far past it."""
    lead_within: Estimate | None = None
    """The lead in the best domain. With none, the model can only tell the domains apart."""
    held_out: str = ""
    held_out_acc: Estimate | None = None
    column: str = ""
    """The one that an audit groups its rows by."""
    has_direction: bool = True
    """It has none if the model's own answers decided which value goes with which label."""

    @property
    def average(self) -> float:
        return fmean(self.accuracies.values())

    @property
    def seeds(self) -> int:
        return len(self.each) or 1

    @classmethod
    def over_seeds(cls, each: Sequence[Judgement]) -> Judgement:
        """By the mean of the absolute gaps, so that opposite slopes do not cancel."""
        if len(each) == 1:
            return each[0]
        cells = mean_over([one.cells for one in each]) if all(one.cells for one in each) else ()
        if all(one.by_shortcut for one in each):
            alike = zip(*(one.by_shortcut for one in each), strict=True)
            return replace(cls.of_shortcuts(list(map(cls.over_seeds, alike)), cells), each=each)

        def mean(estimates: Sequence[Estimate | None]) -> Estimate | None:
            return Estimate.over_seeds(known) if (known := [*filter(None, estimates)]) else None

        slopes = [one.slope for one in each if one.slope is not None]
        return replace(
            each[0],
            gap=Estimate.over_seeds([one.gap for one in each]),
            lead=Estimate.over_seeds([one.lead for one in each]),
            accuracies={
                name: fmean(one.accuracies[name] for one in each if name in one.accuracies)
                for name in each[0].accuracies
            },
            cells=cells,
            slope=fmean(slopes) if slopes else None,
            each=each,
            at_half=mean([one.at_half for one in each]),
            lead_within=mean([one.lead_within for one in each]),
            held_out_acc=mean([one.held_out_acc for one in each]),
            by_shortcut=(),
        )

    @classmethod
    def of_shortcuts(cls, each: Sequence[Judgement], crossed: Sequence[Cell]) -> Judgement:
        """That of the largest gap, a certain one first, over the cells of them all."""
        leading = max(each, key=lambda one: (one.is_surely_tilted, one.gap.value))
        return replace(leading, cells=crossed, at_half=each[0].at_half, by_shortcut=each)

    @property
    def beats_ceiling(self) -> bool:
        """At β = 0.5 this shortcut is no help, so only another one can beat the label noise."""
        if not self.at_half or self.at_half.value <= self.ceiling:
            return False
        return bool(self.at_half.interval and is_over(self.at_half.interval.low, self.ceiling))

    @cached_property
    def verdict(self) -> str:
        tilted = is_over(self.gap.value, VERDICT_MARGIN)
        # Following the shortcut also scores near chance at β = 0.5, so the slope comes first.
        if tilted and self.slope is not None:
            return "follows-shortcut" if self.slope >= 0 else "opposes-shortcut"
        if self.is_near_chance:
            return "collapsed"
        if tilted and self.is_surely_tilted:
            return "drops"
        if self.contrast:
            return "uneven"
        return "drops" if tilted else "holds" if self.slope is None else "invariant"

    @property
    def is_surely_tilted(self) -> bool:
        least = self.gap.interval.low if self.gap.interval else self.gap.value
        return is_over(least, VERDICT_MARGIN)

    @property
    def is_near_chance(self) -> bool:
        """Or below it: a model can be flat and mostly wrong."""
        return not is_over(self.lead.value, VERDICT_MARGIN)

    @property
    def stays_near_chance(self) -> bool:
        """A model that follows the shortcut is near chance too, but only at β = 0.5."""
        return self.is_near_chance and (self.slope is None or self.strength != "strong")

    @cached_property
    def contrast(self) -> Contrast | None:
        """Two cells of one label that clearly differ. In a mean, seeds' differences may cancel."""
        for cells in (self.cells, *(one.cells for one in self.by_shortcut)):
            if found := contrasts.uneven(cells):
                return found
        own = [seed.contrast for seed in self.each if seed.contrast]
        return own[0] if 2 * len(own) > self.seeds else None

    @property
    def strength(self) -> str | None:
        if is_over(self.gap.value, SLIGHT_LIMIT):
            return "strong"
        return "slight" if is_over(self.gap.value, VERDICT_MARGIN) else None

    @property
    def gap_interval(self) -> Interval | None:
        return self.gap.interval and self.gap.interval.within(0, self.largest_gap)

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """The limits, "gap" and "collapse", that an interval reaches across and that matter."""
        if not (gap := self.gap.interval) or self.verdict == "uneven":  # a test backs that
            return ()
        if self.slope is not None and self.is_surely_tilted:
            return ()  # tilted, whatever the accuracy
        if not (lead := self.lead.interval):
            return ()
        if self.slope is None and not is_over(lead.high, VERDICT_MARGIN):
            return ()  # collapsed, whatever the gap
        found = {"gap": gap, "collapse": lead}
        return tuple(name for name, span in found.items() if span.reaches_across(VERDICT_MARGIN))

    @property
    def certain(self) -> bool | None:
        return not self.doubts if self.gap.interval else None

    def share_gone(self, erm: Judgement | None) -> float | None:
        """Of ERM's strong gap, if this one is not. A model that learned nothing removed nothing."""
        if not erm or erm.strength != "strong" or self.strength == "strong" or self.is_near_chance:
            return None
        return 1 - self.gap.value / erm.gap.value
