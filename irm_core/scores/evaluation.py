"""From accuracies to a curve, its figures and a verdict. Runs and audits share this."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

from irm_core.common import InputError, checks
from irm_core.scores import cells as cell_sums
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.intervals import ROUNDING, Interval, Tally, proportion
from irm_core.scores.judgement import Estimate, Judgement
from irm_core.scores.uncertainty import (
    DomainUncertainty,
    LineUncertainty,
    NormalUncertainty,
    ShiftUncertainty,
    Uncertainty,
    class_shares,
)


def _weighted_by_class(tallies: Sequence[Tally], shares: Sequence[float]) -> tuple[float, float]:
    """Σ P(y)·acc(y), and its variance."""
    pairs = list(zip(shares, tallies, strict=True))
    variance = sum(share**2 * t.acc * (1 - t.acc) / max(t.independent, 1) for share, t in pairs)
    return sum(share * tally.acc for share, tally in pairs), variance


class Shortcut(NamedTuple):
    """One of several shortcuts that a model is judged by."""

    name: str
    score: Score
    """As this shortcut alone varies. Its cells are by label and this shortcut."""

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        gaps = {"acc_gap": self.score.gap(grid), "signed_gap": self.score.signed_gap(grid)}
        return {"name": self.name, **gaps, "verdict": self.score.verdict}


@dataclass(frozen=True, kw_only=True)
class Score(ABC):
    """How one model does across test environments."""

    has_betas: ClassVar[bool]

    counts: Counts | None = field(default=None, compare=False, repr=False)
    """Histories and older records have none, and so no cells."""
    by_shortcut: tuple[Shortcut, ...] = field(default=(), compare=False, repr=False)
    """With two shortcuts, the curve is the first's, and the cells are by both."""
    overall: Tally | None = field(default=None, compare=False, repr=False)
    """All the rows of an audit."""
    weighted: Estimate | None = field(default=None, compare=False, repr=False)
    """An audit's accuracy with the groups weighted as in training."""
    column: str = field(default="", compare=False, repr=False)
    has_direction: bool = field(default=True, compare=False, repr=False)
    """These two are an audit's, and pass to its judgement."""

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
    def uncertainty(self) -> Uncertainty | None:
        """What the finite test set leaves open, if the record says."""

    @abstractmethod
    def recounted(self, counts: Counts) -> Score:
        """The same kind of score, from other counts of the same cells."""

    @abstractmethod
    def _judge(self) -> Judgement: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Without the counts, which would make a history several times as large."""

    @cached_property
    def judgement(self) -> Judgement:
        each = [dataclasses.replace(s.judgement, shortcut=name) for name, s in self.by_shortcut]
        if each:
            return Judgement.of_shortcuts(each, self.cells)
        return self._judge()

    @property
    def verdict(self) -> str:
        return self.judgement.verdict

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.counts.noisy_cells if self.counts else ()

    @property
    def first(self) -> Score:
        """As only the curve's shortcut varies."""
        return self.by_shortcut[0].score if self.by_shortcut else self

    @property
    def has_groups(self) -> bool:
        """A scan may find nothing to group an audit's rows by. It then has no gap."""
        return True

    @property
    def held_out(self) -> Domain | None:
        return None

    def average(self, grid: Grid = DEFAULT_GRID) -> float:
        return fmean(self.accuracies(grid))

    def gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return abs(self.signed_gap(grid))

    def largest_gap(self, grid: Grid = DEFAULT_GRID) -> float:
        """That any model could have."""
        return 1.0

    def worst(self, grid: Grid = DEFAULT_GRID) -> float:
        return min(self.accuracies(grid))

    def estimate(self, value: float, interval: Callable[[Uncertainty], Interval]) -> Estimate:
        return Estimate(value, lambda: interval(u) if (u := self.uncertainty) else None)

    def gap_estimate(self, grid: Grid = DEFAULT_GRID) -> Estimate:
        gap = self.gap(grid)
        return self.estimate(gap, lambda uncertainty: uncertainty.gap(grid).including(gap))


@dataclass(frozen=True)
class ShiftScore(Score):
    """Accuracy when the spurious attribute agrees with the label (A₊) and when it does not (A₋).

    An environment mixes the two cases, so these fix the whole curve. The variances and the
    covariance are those of the two estimates, from the finite test set.
    """

    has_betas = True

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

    @classmethod
    def of_counts(cls, counts: Counts) -> ShiftScore:
        """Every cell says whether it agrees."""
        clean = cls.of_groups(*counts.sides)
        if pairs := counts.pairs:
            images = sum(pairs.values())
            plus, minus, freedom = clean.agree, clean.disagree, max(images - 1, 1)
            clean = dataclasses.replace(
                clean,
                agree_variance=plus * (1 - plus) / freedom,
                disagree_variance=minus * (1 - minus) / freedom,
                covariance=(pairs[1, 1] / images - plus * minus) / freedom,
            )
        return dataclasses.replace(clean.with_label_noise(counts.label_noise), counts=counts)

    def recounted(self, counts: Counts) -> ShiftScore:
        return self.of_counts(counts)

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

    def accuracies(self, grid: Grid = DEFAULT_GRID) -> list[float]:
        return [self.accuracy(beta) for beta in grid]

    def curve(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]:
        return [{"beta": beta, "acc": self.accuracy(beta)} for beta in grid]

    def signed_gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return self.accuracy(min(grid)) - self.accuracy(max(grid))

    def largest_gap(self, grid: Grid = DEFAULT_GRID) -> float:
        return max(grid) - min(grid)

    def training_accuracy(self, train_betas: Grid | None) -> float:
        return self.average(train_betas or DEFAULT_GRID)

    @cached_property
    def uncertainty(self) -> LineUncertainty | None:
        if counts := self.counts:
            agree, disagree = ((), ()) if counts.pairs else counts.sides  # pairs say all
            return ShiftUncertainty(
                agree=agree, disagree=disagree, label_noise=counts.label_noise, pairs=counts.pairs
            )
        variances = (self.agree_variance, self.disagree_variance, self.covariance)
        return NormalUncertainty(self.agree, self.disagree, *variances) if any(variances) else None

    def _judge(self) -> Judgement:
        half = self.estimate(self.accuracy(0.5), lambda uncertainty: uncertainty.average([0.5]))
        lead = self.counts.lead if self.counts else half.above(self.chance)
        return Judgement(
            self.gap_estimate(),
            lead,
            {f"{beta:g}": self.accuracy(beta) for beta in (DEFAULT_GRID[0], DEFAULT_GRID[-1])},
            self.cells,
            self.signed_gap(),
            ceiling=self.ceiling,
            at_half=half,
            largest_gap=self.largest_gap(),
            column=self.column,
            has_direction=self.has_direction,
        )

    def to_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.compare}


@dataclass(frozen=True)
class Domain:
    name: str
    acc: float
    held_out: bool
    examples: int
    chance: float
    design_effect: float = 1.0

    @property
    def tally(self) -> Tally:
        return Tally(self.acc * self.examples, self.examples, self.design_effect)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.acc, lambda: proportion(self.tally))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Domain:
        if not isinstance(name := values["name"], str):
            raise InputError(f"A domain's name must be text; got {checks.shown(name)}.")
        return cls(
            name,
            checks.number("acc", values["acc"], 0, 1),
            checks.switch("held_out", values["held_out"]),
            examples := checks.whole("examples", values["examples"], 1, 10**12),
            checks.number("chance", values["chance"], 0, 1),
            checks.number("design_effect", values.get("design_effect", 1), 1, examples),
        )


@dataclass(frozen=True)
class DomainScore(Score):
    """Accuracy on each natural domain. Domains have no β, so the grid is ignored."""

    has_betas = False

    domains: tuple[Domain, ...]

    @classmethod
    def of_counts(cls, counts: Counts, held_out: str | None = None) -> DomainScore:
        """The domains come in the order of their first cells."""
        domains = []
        for name, cells in cell_sums.by_group(counts.cells).items():
            tally, commonest = cell_sums.pooled(cells), max(cell.rows for cell in cells)
            counted = tally.examples, commonest / tally.examples, tally.design_effect
            domains.append(Domain(name, tally.acc, name == held_out, *counted))
        return cls(tuple(domains), counts=counts)

    def recounted(self, counts: Counts) -> DomainScore:
        return self.of_counts(counts, self.held_out.name if self.held_out else None)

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
    def has_groups(self) -> bool:
        return len(self.domains) > 1

    @property
    def held_out(self) -> Domain | None:
        return next((domain for domain in self.domains if domain.held_out), None)

    @cached_property
    def uncertainty(self) -> DomainUncertainty | None:
        tallies = [domain.tally for domain in self.domains]
        return DomainUncertainty(tallies) if self.has_groups else None

    def _judge(self) -> Judgement:
        within = self.counts.lead_in_best_group if self.counts else None
        if self.counts:
            leads = [self.counts.lead, *filter(None, [within])]
        else:
            leads = [Estimate.of_sum([(1, d.tally)]).above(d.chance) for d in self.domains]
        return Judgement(
            self.gap_estimate(),
            Estimate.largest(leads),
            {domain.name: domain.acc for domain in self.domains},
            self.cells,
            lead_within=within,
            held_out=self.held_out.name if self.held_out else "",
            held_out_acc=self.held_out.estimate if self.held_out else None,
            column=self.column,
        )

    def to_dict(self) -> dict[str, Any]:
        return {"domains": [cell_sums.stored(vars(domain)) for domain in self.domains]}


def score_from_dict(
    values: Mapping[str, Any], *, has_betas: bool, counts: Counts | None = None
) -> Score:
    if ("domains" in values) == has_betas:
        raise InputError("its score and its config disagree on whether it has β or domains")
    if not has_betas:
        domains = tuple(map(Domain.from_dict, values["domains"]))
        if all(domain.held_out for domain in domains):
            raise InputError("its score has no training domain")
        return DomainScore(domains, counts=counts)
    for name, value in values.items():
        lowest = -1 if name.endswith("variance") else 0
        if not lowest - ROUNDING < value < 1 + ROUNDING:
            raise InputError(f"{name} must be from {lowest} to 1; got {checks.shown(value)}")
    return ShiftScore(**values, counts=counts)
