"""The outcome of a stress test, and the form in which it is kept."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from irm_core.common import checks
from irm_core.common.displaying import Displayed
from irm_core.scores.intervals import Interval, is_over
from irm_core.scores.judgement import VERDICT_MARGIN

UNSHIFTED = "none"


class StressRow(NamedTuple):
    shift: str
    level: float
    title: str
    """The shift and its level in words, with the level's unit."""
    acc: float
    interval: Interval
    picture: bytes
    """A few of the shifted images side by side, as a PNG."""

    def to_json(self) -> dict[str, Any]:
        return {"shift": self.shift, "level": self.level, "acc": self.acc} | self.interval._asdict()


@dataclass(frozen=True, repr=False)
class Stress(Displayed):
    rows: tuple[StressRow, ...]
    scope: str
    """Which images were scored, and how, as a sentence."""

    @property
    def headline(self) -> str:
        unshifted, *shifted = self.rows
        worst = min(shifted or self.rows, key=lambda row: row.acc)
        opening = f"The model scores {unshifted.acc:.0%} with no shift"
        if not is_over(unshifted.acc - worst.acc, VERDICT_MARGIN):
            return f"{opening}, and at least {worst.acc:.0%} under every shift that was tried."
        return f"{opening}, but only {worst.acc:.0%} under the hardest one ({worst.title.lower()})."

    def to_json(self) -> list[dict[str, Any]]:
        """What `--json` prints."""
        return [row.to_json() for row in self.rows]

    def to_dict(self) -> dict[str, Any]:
        rows = [
            row.to_json() | {"title": row.title, "picture": base64.b64encode(row.picture).decode()}
            for row in self.rows
        ]
        return {"rows": rows, "scope": self.scope}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Stress:
        if not (rows := tuple(map(_row_from, values["rows"]))):
            raise ValueError("it has no rows")
        return cls(rows, str(values["scope"]))


def _row_from(values: Mapping[str, Any]) -> StressRow:
    acc, low, high = (checks.number(name, values[name], 0, 1) for name in ("acc", "low", "high"))
    return StressRow(
        str(values["shift"]),
        checks.number("level", values["level"], 0, 360),
        str(values["title"]),
        acc,
        Interval(low, high),
        base64.b64decode(values["picture"], validate=True),
    )
