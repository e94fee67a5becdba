"""The figures that a run and an audit both have."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from irm_core.scores.evaluation import Score, checked_grid

if TYPE_CHECKING:
    import pandas as pd


class Judged:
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

    def curve(self, betas: Iterable[float] | None = None) -> "pd.DataFrame":
        """Columns beta and acc; for domains, environment, acc and held_out."""
        import pandas as pd

        if not self.score:
            return pd.DataFrame(columns=["beta", "acc"])
        return pd.DataFrame(self.score.curve(checked_grid(betas)))
