"""The figures that a run and an audit both have."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from irm_core.scores.betas import checked_grid
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import Interval
from irm_core.scores.shortcuts import TwoShortcutScore

if TYPE_CHECKING:
    import pandas as pd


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
    def shortcuts(self) -> list[dict[str, Any]] | None:
        """With two shortcuts, the gap and the verdict of each."""
        if not isinstance(self.score, TwoShortcutScore):
            return None
        return [shortcut.to_json() for shortcut in self.score.by_shortcut]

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
