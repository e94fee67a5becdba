"""From accuracies to a curve, its figures and a verdict. Runs and audits share this."""

from __future__ import annotations

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from irm_core.common import InputError, checks

Grid = Sequence[float]

DEFAULT_GRID: Grid = tuple(step / 20 for step in range(1, 20))
USUAL_TEST_BETA = 0.9
"""The one β at which most papers test."""
MAX_GRID_POINTS = 1_001
VERDICT_MARGIN = 0.05
_ROUNDING = 1e-9


def checked_grid(betas: Iterable[object] | None) -> Grid:
    if betas is None:
        return DEFAULT_GRID
    grid = tuple(checks.number("Each test β", beta, 0, 1) for beta in betas)
    if not 1 <= len(grid) <= MAX_GRID_POINTS:
        raise InputError(f"Give 1 to {MAX_GRID_POINTS:,} test β values; got {len(grid):,}.")
    return grid


class Tally(NamedTuple):
    """The right answers in a group of examples."""

    correct: int
    examples: int

    @property
    def acc(self) -> float:
        return self.correct / max(self.examples, 1)


def class_shares(agree: Sequence[Tally], disagree: Sequence[Tally]) -> list[float]:
    """P(y), given two tallies for each class."""
    sizes = [a.examples + d.examples for a, d in zip(agree, disagree, strict=True)]
    total = sum(sizes)
    return [size / total for size in sizes]


def _weighted_by_class(tallies: Sequence[Tally], shares: Sequence[float]) -> tuple[float, float]:
    """Σ P(y)·acc(y), and its variance."""
    pairs = list(zip(shares, tallies, strict=True))
    variance = sum(share**2 * t.acc * (1 - t.acc) / max(t.examples, 1) for share, t in pairs)
    return sum(share * tally.acc for share, tally in pairs), variance


class Score(ABC):
    """How one model does across test environments."""

    @abstractmethod
    def accuracies(self, grid: Grid = DEFAULT_GRID) -> list[float]: ...

    @abstractmethod
    def curve(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]: ...

    @abstractmethod
    def signed_gap(self, grid: Grid = DEFAULT_GRID) -> float: ...

    @abstractmethod
    def training_accuracy(self, train_betas: Grid | None) -> float:
        """The mean accuracy over environments like those trained on."""

    @property
    @abstractmethod
    def verdict(self) -> str: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def average(self, grid: Grid = DEFAULT_GRID) -> float:
        return fmean(self.accuracies(grid))

    def gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return abs(self.signed_gap(grid))

    def worst(self, grid: Grid = DEFAULT_GRID) -> float:
        return min(self.accuracies(grid))

    def summary(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """The public figures. The verdict always uses the default grid."""
        return {
            "avg_acc": self.average(grid),
            "acc_gap": self.gap(grid),
            "signed_gap": self.signed_gap(grid),
            "worst_acc": self.worst(grid),
            "verdict": self.verdict,
            "curve": self.curve(grid),
        }


@dataclass(frozen=True)
class ShiftScore(Score):
    """Accuracy when the spurious attribute agrees with the label (A₊) and when it does not (A₋).

    An environment mixes the two cases, so these fix the whole curve. The variances and the
    covariance are those of the two estimates, from the finite test set.
    """

    agree: float
    disagree: float
    chance: float
    ceiling: float = 1.0
    agree_variance: float = 0.0
    disagree_variance: float = 0.0
    covariance: float = 0.0

    @classmethod
    def of_groups(cls, agree: Sequence[Tally], disagree: Sequence[Tally]) -> ShiftScore:
        """From two tallies for each class. Callers see to it that no group is empty."""
        shares = class_shares(agree, disagree)
        a_plus, v_plus = _weighted_by_class(agree, shares)
        a_minus, v_minus = _weighted_by_class(disagree, shares)
        return cls(a_plus, a_minus, max(shares), 1.0, v_plus, v_minus)

    def with_label_noise(self, noise: float) -> ShiftScore:
        """The score against binary labels flipped at this rate, given the one on clean labels."""
        # A flip turns an agreeing example into a disagreeing one, and right answers into wrong.
        keep, plus, minus = 1 - noise, self.agree_variance, self.disagree_variance
        cross = 2 * keep * noise * self.covariance
        return ShiftScore(
            agree=keep * self.agree + noise * (1 - self.disagree),
            disagree=keep * self.disagree + noise * (1 - self.agree),
            chance=keep * self.chance + noise * (1 - self.chance),
            ceiling=keep,
            agree_variance=keep**2 * plus + noise**2 * minus - cross,
            disagree_variance=keep**2 * minus + noise**2 * plus - cross,
            covariance=(keep**2 + noise**2) * self.covariance - keep * noise * (plus + minus),
        )

    def accuracy(self, beta: float) -> float:
        return self.agree + beta * (self.disagree - self.agree)

    def standard_error(self, beta: float) -> float:
        variance = (
            (1 - beta) ** 2 * self.agree_variance
            + beta**2 * self.disagree_variance
            + 2 * beta * (1 - beta) * self.covariance
        )
        return math.sqrt(max(variance, 0.0))

    def accuracies(self, grid: Grid = DEFAULT_GRID) -> list[float]:
        return [self.accuracy(beta) for beta in grid]

    def curve(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]:
        return [{"beta": beta, "acc": self.accuracy(beta)} for beta in grid]

    def signed_gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return self.accuracy(min(grid)) - self.accuracy(max(grid))

    def training_accuracy(self, train_betas: Grid | None) -> float:
        return self.average(train_betas or DEFAULT_GRID)

    @property
    def verdict(self) -> str:
        if self.gap() > VERDICT_MARGIN:
            return "follows-shortcut" if self.signed_gap() > 0 else "opposes-shortcut"
        # No lower bound: always answering the rarer class is well below chance, and flat.
        return "collapsed" if self.average() <= self.chance + VERDICT_MARGIN else "invariant"

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


@dataclass(frozen=True)
class Domain:
    name: str
    acc: float
    held_out: bool
    examples: int
    chance: float

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Domain:
        if not isinstance(name := values["name"], str):
            raise InputError(f"A domain's name must be text; got {checks.shown(name)}.")
        return cls(
            name,
            checks.number("acc", values["acc"], 0, 1),
            checks.switch("held_out", values["held_out"]),
            checks.whole("examples", values["examples"], 1, 10**12),
            checks.number("chance", values["chance"], 0, 1),
        )


@dataclass(frozen=True)
class DomainScore(Score):
    """Accuracy on each natural domain. Domains have no β, so the grid is ignored."""

    domains: tuple[Domain, ...]

    def accuracies(self, grid: Grid = DEFAULT_GRID) -> list[float]:
        return [domain.acc for domain in self.domains]

    def curve(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]:
        return [
            {"environment": domain.name, "acc": domain.acc, "held_out": domain.held_out}
            for domain in self.domains
        ]

    def signed_gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return max(self.accuracies()) - min(self.accuracies())

    def training_accuracy(self, train_betas: Grid | None) -> float:
        return fmean(domain.acc for domain in self.domains if not domain.held_out)

    @property
    def verdict(self) -> str:
        if all(domain.acc <= domain.chance + VERDICT_MARGIN for domain in self.domains):
            return "collapsed"
        return "drops" if self.gap() > VERDICT_MARGIN else "holds"

    def to_dict(self) -> dict[str, Any]:
        return {"domains": [dataclasses.asdict(domain) for domain in self.domains]}


def score_from_dict(values: Mapping[str, Any], *, has_betas: bool) -> Score:
    if ("domains" in values) == has_betas:
        raise InputError("its score and its config disagree on whether it has β or domains")
    if not has_betas:
        domains = tuple(map(Domain.from_dict, values["domains"]))
        if all(domain.held_out for domain in domains):
            raise InputError("its score has no training domain")
        return DomainScore(domains)
    for name, value in values.items():
        lowest = -1 if name.endswith("variance") else 0
        if not lowest - _ROUNDING < value < 1 + _ROUNDING:
            raise InputError(f"{name} must be from {lowest} to 1; got {checks.shown(value)}")
    return ShiftScore(**values)
