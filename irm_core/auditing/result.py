"""What an audit finds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from irm_core.common import checks, plurals
from irm_core.scores import intervals
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import Interval, Tally
from irm_core.scores.judged import Judged
from irm_core.scores.judgement import Estimate, Judgement
from irm_core.scores.shortcuts import Shortcut
from irm_core.scores.uncertainty import Uncertainty

SMALL_GROUP = 30
_NEED_GROUPS = ("acc_gap", "signed_gap", "worst_acc", "verdict", "strength", "certain")


@dataclass(frozen=True)
class Group:
    """The rows of one label whose attribute agrees, or does not; or those of one environment."""

    name: str
    tally: Tally
    keys: Mapping[str, Any]

    @property
    def interval(self) -> Interval:
        return intervals.proportion(self.tally)

    def to_json(self) -> dict[str, Any]:
        low, high = self.interval
        figures = {"rows": self.tally.examples, "acc": self.tally.acc, "low": low, "high": high}
        return {"group": self.name, **self.keys, **figures}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a scan found for one column."""

    column: str
    spread: float
    significant: bool = False
    p_value: float = 1.0
    """Corrected for the number of columns tried."""
    groups: int
    role: str
    """How to audit by it: as "attribute" or as "environment"."""
    has_missing: bool

    def to_json(self) -> dict[str, Any]:
        names = ("column", "spread", "significant", "p_value", "groups")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Scan:
    findings: tuple[Finding, ...]
    """The clearest first."""
    left_out: Mapping[str, str]
    """For each column that was not tried, the reason."""


@dataclass(frozen=True, kw_only=True)
class Audit(Judged):
    """It has a run's figures, under the same names."""

    source: str
    score: Score
    groups: tuple[Group, ...] = field(repr=False)
    uncertainty: Uncertainty = field(repr=False)
    pairing: Mapping[str, str] = field(default_factory=dict)
    """Each label, and the attribute value that agrees with it."""
    notes: tuple[str, ...] = ()
    """What was assumed in reading the table."""
    warnings: tuple[str, ...] = ()
    """Signs that the table was not read as it was meant."""
    columns: tuple[str, ...] = ()
    """Those that group the rows."""
    by_shortcut: tuple[Shortcut, ...] = field(default=(), repr=False)
    """With two attributes, the score by each alone."""
    weighted: Estimate | None = field(default=None, repr=False, compare=False)
    scanned: Scan | None = field(default=None, repr=False)

    @property
    def rows(self) -> int:
        return sum(group.tally.examples for group in self.groups)

    @cached_property
    def judgement(self) -> Judgement | None:
        """There is none if a scan found nothing to group the rows by."""
        if self.by_shortcut:
            return Shortcut.overall(self.by_shortcut, self.score.cells)
        return self.score.judgement if len(self.groups) > 1 else None

    @property
    def verdict(self) -> str | None:
        return self.judgement.verdict if self.judgement else None

    @property
    def acc_gap(self) -> float:
        return super().acc_gap if self.judgement else math.nan

    @property
    def signed_gap(self) -> float:
        return super().signed_gap if self.judgement else math.nan

    @property
    def worst_acc(self) -> float:
        return super().worst_acc if self.judgement else math.nan

    @property
    def strength(self) -> str | None:
        return self.judgement.strength if self.judgement else None

    @property
    def certain(self) -> bool | None:
        return self.judgement.certain if self.judgement else None

    @property
    def accuracy(self) -> float:
        return self._overall.acc

    @property
    def weighted_acc(self) -> float | None:
        """With the groups weighted as in training, if their shares were given."""
        return self.weighted.value if self.weighted else None

    @property
    def shortcuts(self) -> list[dict[str, Any]] | None:
        return [shortcut.to_json() for shortcut in self.by_shortcut] or super().shortcuts

    @property
    def scan(self) -> list[dict[str, Any]] | None:
        return [found.to_json() for found in self.scanned.findings] if self.scanned else None

    @property
    def _overall(self) -> Tally:
        return Tally(sum(group.tally.correct for group in self.groups), self.rows)

    def intervals(self, betas: Iterable[float] | None = None) -> dict[str, Interval]:
        """A 95% interval for each figure, by the figure's name."""
        found = super().intervals(betas) | {"accuracy": intervals.proportion(self._overall)}
        weighted = self.weighted and self.weighted.interval
        return found | ({"weighted_acc": weighted} if weighted else {})

    def cautions(self) -> list[str]:
        """Reasons to trust the verdict less, other than those that `certain` stands for."""
        found = list(self.warnings)
        cells = self.score.counts.cells if self.score.counts else ()
        is_binary = len({cell.label for cell in cells}) == 2
        balanced = self.score.counts and self.score.counts.balanced.value
        if is_binary and max(intervals.proportion(self._overall).high, balanced or 0) < 0.5:
            found.append(
                f"Only {self.accuracy:.0%} of the answers are right, and with two classes a guess "
                "gets 50%. The classes may be swapped: check how the predictions are coded."
            )
        smallest = min(cells, key=lambda cell: cell.rows, default=None)
        if smallest and smallest.rows < SMALL_GROUP:
            found.append(
                f"The smallest group has only {plurals.count(smallest.rows, 'row')}: label "
                f"{checks.shown(smallest.label)} with {checks.shown(smallest.group)}."
            )
        return found

    def curve_rows(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]:
        """The curve with each point's interval."""
        points = zip(self.score.curve(grid), self.uncertainty.curve(grid), strict=True)
        return [point | interval._asdict() for point, interval in points]

    def figures(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """A run's keys, and an audit's own. What does not apply is None."""
        found = self.score.summary(grid)
        found |= {"accuracy": self.accuracy, "weighted_acc": self.weighted_acc}
        return found | (self.judgement.to_json() if self.judgement else dict.fromkeys(_NEED_GROUPS))

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """What `--json` prints."""
        figures = self.figures(grid)
        return figures | {
            "intervals": self.intervals(grid) | {"curve": self.uncertainty.curve(grid)},
            "rows": self.rows,
            "groups": [group.to_json() for group in self.groups],
            "pairing": dict(self.pairing),
            "columns": list(self.columns),
            "shortcuts": [s.to_json(grid) for s in self.by_shortcut] or figures["shortcuts"],
            "scan": self.scan,
        }
