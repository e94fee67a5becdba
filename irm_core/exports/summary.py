"""A table of results. Pages, the terminal and every export only draw it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from irm_core.scores import badges
from irm_core.scores.intervals import Interval, points
from irm_core.scores.judgement import Judgement

Columns = Iterable[tuple[str, Sequence[str]]]
"""Each column's heading and its cells."""


class Number(str):
    """A cell that is set flush right. A table that can be sorted goes by its value."""

    value: float | None

    def __new__(cls, text: str, value: float | None = None) -> Self:
        cell = super().__new__(cls, text)
        cell.value = value
        return cell

    @classmethod
    def whole(cls, number: int) -> Self:
        return cls(f"{number:,}", number)

    @classmethod
    def share(cls, share: float | None, interval: Interval | None = None) -> Self:
        """In percent or points, such as "40.0 (30.9 to 49.8)"."""
        if share is None:
            return cls("")
        return cls(points(share) + (f" ({interval.percent()})" if interval else ""), 100 * share)

    @classmethod
    def range(cls, interval: Interval | None) -> Self:
        return cls(interval.percent() if interval else "")


class VerdictCell(str):
    """A cell that a page draws as a badge, with its remarks after it."""

    judgement: Judgement | None
    remarks: Sequence[str]

    def __new__(cls, judgement: Judgement | None, remarks: Sequence[str] = ()) -> Self:
        added = "; ".join(remarks)
        cell = super().__new__(cls, badges.badge(judgement) + f" ({added})" * bool(added))
        cell.judgement, cell.remarks = judgement, remarks
        return cell


@dataclass(frozen=True)
class Summary:
    """All its text is plain, so whatever draws it must escape it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    headline: str = ""
    """The answer that the table backs. It comes first, and a page draws it apart."""

    @classmethod
    def of_columns(cls, title: str, columns: Columns, *sentences: str, headline: str = "") -> Self:
        header, cells = zip(*columns, strict=True)
        rows = list(map(list, zip(*cells, strict=True)))
        return cls(title, list(header), rows, " ".join(filter(None, sentences)), headline)

    def holds(self, kind: type[str]) -> list[bool]:
        """For each column, whether it has cells of this kind."""
        places = range(len(self.header))
        return [any(isinstance(row[place], kind) for row in self.rows) for place in places]
