"""What an audit finds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from irm_core.common import plurals
from irm_core.scores import evaluation, intervals
from irm_core.scores.evaluation import DEFAULT_GRID, VERDICT_MARGIN, Grid, Score, Tally
from irm_core.scores.intervals import Interval
from irm_core.scores.judged import Judged
from irm_core.scores.uncertainty import Uncertainty

SMALL_GROUP = 30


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

    @property
    def rows(self) -> int:
        return sum(group.tally.examples for group in self.groups)

    @property
    def verdict(self) -> str:
        return self.score.verdict

    def intervals(self, betas: Iterable[float] | None = None) -> dict[str, Interval]:
        """A 95% interval for each figure, by the figure's name."""
        grid = evaluation.checked_grid(betas)
        gap = self.uncertainty.gap(grid)
        return {
            "avg_acc": self.uncertainty.average(grid),
            "acc_gap": Interval(min(gap.low, self.score.gap(grid)), gap.high),
            "signed_gap": self.uncertainty.signed_gap(grid),
            "worst_acc": self.uncertainty.worst(grid),
        }

    def cautions(self) -> list[str]:
        """Reasons to trust the verdict less."""
        found = []
        gap = self.intervals()["acc_gap"]
        if self.verdict != "collapsed" and gap.holds(VERDICT_MARGIN):
            found.append(
                f"The verdict is not certain: the gap may be {gap.percent()} points, on either "
                f"side of the {100 * VERDICT_MARGIN:g} that decide it. More rows would settle it."
            )
        smallest = min(self.groups, key=lambda group: group.tally.examples)
        if (size := smallest.tally.examples) < SMALL_GROUP:
            found.append(
                f"The smallest group has only {plurals.count(size, 'row')}: {smallest.name}."
            )
        return found

    def curve_rows(self, grid: Grid = DEFAULT_GRID) -> list[dict[str, Any]]:
        """The curve with each point's interval."""
        points = zip(self.score.curve(grid), self.uncertainty.curve(grid), strict=True)
        return [point | interval._asdict() for point, interval in points]

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """What `--json` prints."""
        return self.score.summary(grid) | {
            "intervals": self.intervals(grid) | {"curve": self.uncertainty.curve(grid)},
            "rows": self.rows,
            "groups": [group.to_json() for group in self.groups],
            "pairing": dict(self.pairing),
        }
