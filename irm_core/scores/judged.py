"""The figures that a run and an audit both have."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from irm_core.scores.cells import Cell
from irm_core.scores.evaluation import DEFAULT_GRID, Grid, Score, checked_grid
from irm_core.scores.intervals import Interval
from irm_core.scores.judgement import Judgement

if TYPE_CHECKING:
    import pandas as pd


class Shortcut(NamedTuple):
    """One of several shortcuts that a model is judged by."""

    name: str
    score: Score
    """As this shortcut alone varies. Its cells are by label and this shortcut."""

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        gaps = {"acc_gap": self.score.gap(grid), "signed_gap": self.score.signed_gap(grid)}
        return {"name": self.name, **gaps, "verdict": self.score.verdict}

    @staticmethod
    def leading(shortcuts: Sequence["Shortcut"]) -> "Shortcut":
        """The one with the largest gap; of equal ones, the first."""
        return max(shortcuts, key=lambda shortcut: shortcut.score.gap())

    @staticmethod
    def overall(shortcuts: Sequence["Shortcut"], crossed: Sequence[Cell]) -> Judgement:
        """That of the leading one. With no gap, any uneven cells still count, crossed or not."""
        found = Shortcut.leading(shortcuts).score.judgement
        choices = (crossed, *(shortcut.score.cells for shortcut in shortcuts))
        judgements = (dataclasses.replace(found, cells=cells) for cells in choices)
        return next((one for one in judgements if one.verdict == "uneven"), found)


class Judged:
    """Without a score the curve's figures are NaN. Any other figure that is missing is None."""

    score: Score | None

    @property
    def avg_acc(self) -> float:
        return self.score.average() if self.score else math.nan

    @property
    def acc_gap(self) -> float:
        return self.score.gap() if self.score else math.nan

    @property
    def signed_gap(self) -> float:
        return self.score.signed_gap() if self.score else math.nan

    @property
    def worst_acc(self) -> float:
        return self.score.worst() if self.score else math.nan

    @property
    def cells(self) -> list[dict[str, Any]] | None:
        """For each label and group: its rows, its accuracy and a 95% interval."""
        return [cell.to_json() for cell in self.score.cells] or None if self.score else None

    @property
    def worst_group_acc(self) -> float | None:
        return self.score.worst_group_acc if self.score else None

    @property
    def balanced_acc(self) -> float | None:
        return self.score.balanced_acc if self.score else None

    @property
    def accuracy(self) -> float | None:
        """The plain share of rows that are right, which only an audit has."""
        return None

    @property
    def held_out_acc(self) -> float | None:
        return self.score.held_out_acc if self.score else None

    @property
    def flip_rate(self) -> float | None:
        return self.score.flip_rate if self.score else None

    @property
    def strength(self) -> str | None:
        return self.score.judgement.strength if self.score else None

    @property
    def certain(self) -> bool | None:
        return self.score.judgement.certain if self.score else None

    def intervals(self, betas: Iterable[float] | None = None) -> dict[str, Interval]:
        """A 95% interval for each figure, by the figure's name."""
        return self.score.intervals(checked_grid(betas)) if self.score else {}

    def curve(self, betas: Iterable[float] | None = None) -> "pd.DataFrame":
        """Columns beta and acc; for domains, environment, acc and held_out."""
        import pandas as pd

        if not self.score:
            return pd.DataFrame(columns=["beta", "acc"])
        return pd.DataFrame(self.score.curve(checked_grid(betas)))
