"""Intervals for a score's figures, given the groups that they were counted in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from statistics import fmean

from irm_core.scores import intervals
from irm_core.scores.betas import Grid
from irm_core.scores.intervals import TAIL, Interval, Tally


def class_shares(agree: Sequence[Tally], disagree: Sequence[Tally]) -> list[float]:
    """P(y), given two tallies for each class."""
    sizes = [a.examples + d.examples for a, d in zip(agree, disagree, strict=True)]
    total = sum(sizes)
    return [size / total for size in sizes]


class Uncertainty(ABC):
    @abstractmethod
    def curve(self, grid: Grid) -> list[Interval]: ...

    @abstractmethod
    def average(self, grid: Grid) -> Interval: ...

    @abstractmethod
    def signed_gap(self, grid: Grid) -> Interval: ...

    @abstractmethod
    def worst(self, grid: Grid) -> Interval: ...

    def gap(self, grid: Grid) -> Interval:
        return self.signed_gap(grid)


class LineUncertainty(Uncertainty):
    """Every figure of a β curve is a weighted sum of two accuracies, a₊ and a₋."""

    label_noise: float = 0.0

    @abstractmethod
    def _sum(self, plus: float, minus: float) -> Interval: ...

    def _least_error(self, beta: float) -> float:
        """Of any model, which goes by the true feature, by the shortcut or against it."""
        return min(self.label_noise, beta, 1 - beta)

    def at(self, beta: float) -> Interval:
        noise, least = self.label_noise, self._least_error(beta)
        return self._sum(1 - beta - noise, beta - noise).shifted(noise).within(least, 1 - least)

    def curve(self, grid: Grid) -> list[Interval]:
        return [self.at(beta) for beta in grid]

    def average(self, grid: Grid) -> Interval:
        return self.at(fmean(grid))

    def signed_gap(self, grid: Grid) -> Interval:
        span = max(grid) - min(grid)
        return self._sum(span, -span).within(-span, span)

    def gap(self, grid: Grid) -> Interval:
        span = max(grid) - min(grid)
        return intervals.size_of(self._sum(span, -span)).within(0, span)

    def worst(self, grid: Grid) -> Interval:
        first, last = self.at(min(grid)), self.at(max(grid))
        return Interval(min(first.low, last.low), min(first.high, last.high))


@dataclass(frozen=True)
class NormalUncertainty(LineUncertainty):
    """For a record that kept the variances of A₊ and A₋, and no counts."""

    agree: float
    disagree: float
    agree_variance: float
    disagree_variance: float
    covariance: float

    def _sum(self, plus: float, minus: float) -> Interval:
        variance = plus**2 * self.agree_variance + minus**2 * self.disagree_variance
        return intervals.normal(
            plus * self.agree + minus * self.disagree, variance + 2 * plus * minus * self.covariance
        )


@dataclass(frozen=True, kw_only=True)
class ShiftUncertainty(LineUncertainty):
    """From the tallies of each class, on clean labels."""

    agree: Sequence[Tally]
    disagree: Sequence[Tally]
    label_noise: float = 0.0
    pairs: Mapping[tuple[int, int], int] | None = None
    """If each image was scored both ways: how many were (right if agreeing, right if not)."""

    def _sum(self, plus: float, minus: float) -> Interval:
        if self.pairs:
            return intervals.mean_of_outcomes(
                [(plus * a + minus * d, times) for (a, d), times in self.pairs.items()]
            )
        shares = class_shares(self.agree, self.disagree)
        return intervals.weighted_sum(
            (weight * share, tally)
            for weight, tallies in ((plus, self.agree), (minus, self.disagree))
            for share, tally in zip(shares, tallies, strict=True)
        )


@dataclass(frozen=True)
class DomainUncertainty(Uncertainty):
    """Of many equal domains, one looks worst by luck. So the bound that luck favours is widened."""

    tallies: Sequence[Tally]

    def curve(self, grid: Grid) -> list[Interval]:
        return [intervals.proportion(tally) for tally in self.tallies]

    def average(self, grid: Grid) -> Interval:
        share = 1 / len(self.tallies)
        return intervals.weighted_sum((share, tally) for tally in self.tallies).within(0, 1)

    def signed_gap(self, grid: Grid) -> Interval:
        return self._widest_difference

    @cached_property
    def _widest_difference(self) -> Interval:
        pairs = [((1, a), (-1, b)) for a, b in permutations(self.tallies, 2)]
        # If all are equal only the lower bound can miss, so it may take both tails.
        tail = min(TAIL, 2 * TAIL / len(pairs))
        low = max(intervals.weighted_sum(pair, tail).low for pair in pairs)
        high = max(intervals.weighted_sum(pair).high for pair in pairs)
        return Interval(low, high).within(0, 1)

    def worst(self, grid: Grid) -> Interval:
        plain = self.curve(grid)
        lowest_high = min(interval.high for interval in plain)
        contenders = sum(interval.low <= lowest_high for interval in plain)
        tail = min(TAIL, 2 * TAIL / contenders)
        high = min(intervals.proportion(tally, tail).high for tally in self.tallies)
        return Interval(min(interval.low for interval in plain), high)
