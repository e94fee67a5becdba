"""What an audit finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from irm_core.common import InputError, checks, plurals
from irm_core.common.text import shortened
from irm_core.progress import Observer, ignore
from irm_core.scores import intervals
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.cells import Cell, by_group, by_label
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import Interval, Tally
from irm_core.scores.judged import Judged
from irm_core.scores.judgement import Judgement
from irm_core.scores.uncertainty import Uncertainty

if TYPE_CHECKING:
    import pandas as pd

    from irm_core.auditing.grouping import Grouping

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


class Origin(Enum):
    """Where a scanned column comes from."""

    TABLE = auto()
    DATES = auto()
    TEXT = auto()
    WORD = auto()
    PICTURE = auto()
    PAIR = auto()


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a scan found for one column."""

    column: str
    spread: float
    worst_group_acc: float
    significant: bool = False
    p_value: float = 1.0
    """Corrected for the number of columns, words and pairs tried."""
    groups: int
    role: str
    """How to audit by it: as "attribute" or as "environment"."""
    has_missing: bool
    origin: Origin
    model_labelled: bool

    def to_json(self) -> dict[str, Any]:
        names = ("column", "spread", "significant", "p_value", "groups", "worst_group_acc")
        return {name: getattr(self, name) for name in (*names, "model_labelled")}


class Example(NamedTuple):
    shown: bytes | str
    """A small JPEG, or a text."""
    label: str
    answer: str


class Strip(NamedTuple):
    """Some rows of one group."""

    group: str
    rows: int
    acc: float
    right: tuple[Example, ...]
    wrong: tuple[Example, ...]


class ScannedRows(Protocol):
    """What is worked out from a scan's rows only when it is asked for."""

    def grouping(self, column: str, edges: Sequence[float] | None = None) -> Grouping: ...

    def strips(self, column: str) -> list[Strip]:
        """The hardest groups and the easiest. Empty if the rows have no pictures and no text."""

    def metadata(self, findings: Sequence[Finding], observer: Observer) -> dict[str, list[str]]: ...


@dataclass(frozen=True)
class Scan:
    findings: tuple[Finding, ...]
    """The clearest first. A pair is here only if it is significant."""
    left_out: Mapping[str, str]
    """For each column that was not tried, the reason."""
    tried: Mapping[str, int]
    """How many of each: "column", "word" and "pair"."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    rows: ScannedRows | None = field(compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A table cannot be pickled, but the findings can."""
        return vars(self) | {"rows": None}

    @property
    def marked(self) -> list[Finding]:
        return [found for found in self.findings if found.significant]

    @property
    def listed(self) -> list[Finding]:
        """Without the hundreds of words that are not marked."""
        return [own for own in self.findings if own.significant or own.origin is not Origin.WORD]

    def of(self, column: str) -> Finding | None:
        return next((found for found in self.findings if found.column == column), None)


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Judged):
    """It has a run's figures, under the same names."""

    source: str
    score: Score
    groups: tuple[Group, ...]
    uncertainty: Uncertainty
    pairing: Mapping[str, str] = field(default_factory=dict)
    """Each label, and the attribute value that agrees with it."""
    notes: tuple[str, ...] = ()
    """What was assumed in reading the table."""
    warnings: tuple[str, ...] = ()
    """Signs that the table was not read as it was meant."""
    columns: tuple[str, ...] = ()
    """Those that group the rows."""
    scanned: Scan | None = None

    @property
    def title(self) -> str:
        """With the column that its curve or its bars follow, which a scan may have chosen."""
        return f"{self.source}, by {shortened(self.columns[0], 5)}" if self.columns else self.source

    @property
    def rows(self) -> int:
        return sum(group.tally.examples for group in self.groups)

    @property
    def scan(self) -> list[dict[str, Any]] | None:
        return [found.to_json() for found in self.scanned.findings] if self.scanned else None

    def metadata(self, observer: Observer = ignore) -> pd.DataFrame:
        """The table without the model's outputs, and with the groups that the scan made."""
        import pandas as pd

        if not (self.scanned and self.scanned.rows):
            raise InputError("Only a scan makes columns to write out (--scan).")
        return pd.DataFrame(self.scanned.rows.metadata(self.scanned.findings, observer))

    @property
    def badge(self) -> str:
        return super().badge if self.judgement else "No column found"

    def headline_beside(self, erm: Judgement | None) -> str:
        if self.judgement:
            return super().headline_beside(erm)
        right = f"The model is {self.score.average():.0%} right"
        if not (self.scanned and self.scanned.findings):
            return f"{right}, and the table has no column to scan."
        columns = plurals.count(len(self.scanned.findings), "column")
        return f"{right}, and a scan of {columns} finds none that its accuracy depends on."

    def cautions(self) -> list[str]:
        """Reasons to trust the verdict less, other than those that `certain` stands for."""
        found = list(self.warnings)
        counts, overall = self.score.counts, self.score.overall
        assert counts and overall
        cells = counts.cells
        is_binary = len({cell.label for cell in cells}) == 2
        if is_binary and max(intervals.proportion(overall).high, counts.balanced.value) < 0.5:
            found.append(
                f"Only {overall.acc:.0%} of the answers are right, and with two classes a guess "
                "gets 50%. The classes may be swapped: check how the predictions are coded."
            )
        smallest = min(cells, key=lambda cell: cell.rows, default=None)
        if smallest and smallest.rows < SMALL_GROUP:
            found.append(
                f"The smallest group has only {plurals.count(smallest.rows, 'row')}: label "
                f"{checks.shown(smallest.label)} with {checks.shown(smallest.group)}."
            )
        return found + _absent_labels(cells)

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """What `--json` prints."""
        return self.summary(grid) | {
            "intervals": self.intervals(grid) | {"curve": self.uncertainty.curve(grid)},
            "rows": self.rows,
            "groups": [group.to_json() for group in self.groups],
            "pairing": dict(self.pairing),
            "columns": list(self.columns),
            "scan": self.scan,
        }


def _absent_labels(cells: Sequence[Cell]) -> list[str]:
    labels, groups = by_label(cells), by_group(cells)
    if not (missing := len(labels) * len(groups) - len(cells)):
        return []
    group, own = next((name, own) for name, own in groups.items() if len(own) < len(labels))
    label = next(label for label in labels if label not in {cell.label for cell in own})
    others = f", or about {plurals.count(missing - 1, 'other such group')}" * (missing > 1)
    return [
        f"{checks.shown(group)} has no row of label {checks.shown(label)}, so this result says "
        f"nothing about that label there{others}."
    ]
