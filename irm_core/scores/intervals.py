"""95% confidence intervals: for accuracies from a finite test set, and for means over seeds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

TAIL = 0.025
"""The chance of missing the true value on each side."""
ROUNDING = 1e-9


def is_over(value: float, limit: float) -> bool:
    """80% − 75% is not over 5 points, though in floating point it is."""
    return value > limit + ROUNDING


def points(share: float) -> str:
    """In percent or in points, without the unit."""
    return f"{100 * share:z.1f}"


class Tally(NamedTuple):
    """The right answers in a group of examples."""

    correct: float
    examples: int
    design_effect: float = 1.0
    """How many examples tell as much as one independent one. It is over 1 if people repeat."""

    @property
    def acc(self) -> float:
        return self.correct / max(self.examples, 1)

    @property
    def independent(self) -> float:
        return self.examples / self.design_effect


class Interval(NamedTuple):
    low: float
    high: float

    def shifted(self, by: float) -> Interval:
        return Interval(self.low + by, self.high + by)

    def within(self, low: float, high: float) -> Interval:
        return Interval(min(max(self.low, low), high), max(min(self.high, high), low))

    def including(self, value: float) -> Interval:
        return Interval(min(self.low, value), max(self.high, value))

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def reaches_across(self, limit: float) -> bool:
        return is_over(self.high, limit) and not is_over(self.low, limit)

    def percent(self) -> str:
        return f"{points(self.low)} to {points(self.high)}"


@cache
def _z(tail: float) -> float:
    return NormalDist().inv_cdf(1 - tail)


def proportion(tally: Tally, tail: float = TAIL) -> Interval:
    """Agresti and Coull's interval, which unlike mean ± 2 errors has a width at 0 and at 100%."""
    # This is `weighted_sum` of one term, written out because an audit may have 100,000 cells.
    z = _z(tail)
    padded = tally.independent + z**2
    centre = (tally.correct / tally.design_effect + z**2 / 2) / padded
    reach, acc = z * math.sqrt(centre * (1 - centre) / padded), tally.acc
    return Interval(max(min(centre - reach, acc), 0), min(max(centre + reach, acc), 1))


def weighted_sum(terms: Iterable[tuple[float, Tally]], tail: float = TAIL) -> Interval:
    """For Σ weight · accuracy over independent groups (Price and Bonett, 2004).

    It is the normal interval after z² made-up examples, half of them right, are shared among the
    groups. Each gets its share of the largest possible variance, so that a small group among
    large ones is treated as if it stood alone.
    """
    z, terms = _z(tail), [(weight, tally) for weight, tally in terms if weight and tally.examples]
    sways = [weight**2 / tally.independent for weight, tally in terms]
    total = sum(sways)
    estimate = centre = variance = 0.0
    for (weight, tally), sway in zip(terms, sways, strict=True):
        share = sway / total
        added = z**2 * share
        acc = (tally.correct / tally.design_effect + added / 2) / (tally.independent + added)
        estimate += weight * tally.acc
        centre += weight * acc
        # With n for n − 1, many tiny groups would understate the variance.
        variance += weight**2 * acc * (1 - acc) / (tally.independent - 1 + share + added)
    return _around(centre, z * math.sqrt(variance), estimate)


def mean_of_outcomes(outcomes: Sequence[tuple[float, int]]) -> Interval:
    """For the mean of a value with a few outcomes, given as (value, how often it occurred).

    Half an example is added to each outcome (Agresti and Min, 2005).
    """
    count = sum(times for _, times in outcomes)
    estimate = sum(value * times for value, times in outcomes) / count
    padded = count + len(outcomes) / 2
    centre = sum(value * (times + 0.5) for value, times in outcomes) / padded
    variance = sum((value - centre) ** 2 * (times + 0.5) for value, times in outcomes) / padded
    return _around(centre, _z(TAIL) * math.sqrt(variance / padded), estimate)


def normal(estimate: float, variance: float) -> Interval:
    return _around(estimate, _z(TAIL) * math.sqrt(max(variance, 0.0)), estimate)


def size_of(signed: Interval) -> Interval:
    """The interval of a value's size, given the normal interval of the value.

    A small size cannot be estimated much too low, so merely folding the interval at 0 would cover
    it 97.5% of the time. The lower bound takes up that slack.
    """
    high, z = max(-signed.low, signed.high), _z(TAIL)
    if signed.holds(0):
        return Interval(0.0, high)
    error = (signed.high - signed.low) / (2 * z)
    if not error:
        return Interval(high, high)
    seen = high / error - z
    if seen > 3 * z:  # so far from 0 there is no slack
        return Interval(error * (seen - z), high)

    def is_too_small(size: float) -> bool:
        below, least = NormalDist(size).cdf, max(size - z, 0.0)
        return below(seen) - below(-seen) - below(least) + below(-least) > 1 - 2 * TAIL

    return Interval(error * _last_where(is_too_small, seen), high)


def _around(centre: float, reach: float, estimate: float) -> Interval:
    return Interval(centre - reach, centre + reach).including(estimate)


def mean_of(values: Sequence[float]) -> Interval | None:
    """Student's interval. One value has none."""
    if len(values) < 2:
        return None
    reach = student_quantile(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return Interval(-reach, reach).shifted(fmean(values))


@cache
def student_quantile(freedom: int) -> float:
    """The t that leaves TAIL on each side. Importing SciPy for it would hold up the first page."""

    def is_too_small(angle: float) -> bool:
        # For t = √freedom · tan(angle), the chance of a size below t is a finite series
        # (Abramowitz and Stegun, 26.7.3 and 26.7.4).
        is_odd, cosine = freedom % 2, math.cos(angle)
        term, series = math.sin(angle) * cosine**is_odd, 0.0
        for power in range(is_odd, freedom - 1, 2):
            series += term
            term *= cosine**2 * (power + 1) / (power + 2)
        return (2 / math.pi * (angle + series) if is_odd else series) < 1 - 2 * TAIL

    return math.sqrt(freedom) * math.tan(_last_where(is_too_small, math.pi / 2, halvings=52))


def _last_where(holds: Callable[[float], bool], high: float, halvings: int = 20) -> float:
    """Where, between 0 and `high`, a condition stops holding."""
    low = 0.0
    for _ in range(halvings):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
