"""The figures and the verdict of a run or an audit, for Python and for JSON."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from irm_core.common.displaying import Displayed
from irm_core.scores import badges, catalogue, headlines
from irm_core.scores.betas import DEFAULT_GRID, Grid, checked_grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import Interval
from irm_core.scores.judgement import Judgement

if TYPE_CHECKING:
    import pandas as pd


ANSWER = ("headline", "badge", "verdict", "strength", "certain")


class Answered(ABC):
    """The answer of a run, an audit or a set of seeds."""

    @property
    @abstractmethod
    def judgement(self) -> Judgement | None: ...

    @property
    def names(self) -> tuple[str, str]:
        """What a sentence calls the model, and its shortcut."""
        return "The model", "the shortcut"

    @property
    def headline(self) -> str:
        """The answer in one sentence, with its figure."""
        return self.headline_beside(None)

    def headline_beside(self, erm: Judgement | None) -> str:
        return headlines.headline(self.judgement, *self.names, erm)

    @property
    def badge(self) -> str:
        """The answer in a few words."""
        return badges.badge(self.judgement)

    @property
    def verdict(self) -> str | None:
        return self.judgement.verdict if self.judgement else None

    @property
    def strength(self) -> str | None:
        return self.judgement.strength if self.judgement else None

    @property
    def certain(self) -> bool | None:
        return self.judgement.certain if self.judgement else None

    def answer(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ANSWER}


class Judged(Answered, Displayed):
    """Each figure of the catalogue is an attribute.

    A figure of the curve that is missing is NaN. Any other is None.
    """

    score: Score | None

    if TYPE_CHECKING:
        avg_acc: float
        acc_gap: float
        signed_gap: float
        worst_acc: float
        held_out_acc: float | None

    @property
    def judgement(self) -> Judgement | None:
        """There is none without a model, or if a scan found nothing to group the rows by."""
        return self.score.judgement if self.score and self.score.has_groups else None

    @property
    def cells(self) -> list[dict[str, Any]] | None:
        """For each label and group: its rows, its accuracy and a 95% interval."""
        return [cell.to_json() for cell in self.score.cells] or None if self.score else None

    @property
    def shortcuts(self) -> list[dict[str, Any]] | None:
        """With two shortcuts, the gap and the verdict of each."""
        return self._shortcuts(DEFAULT_GRID)

    def intervals(self, betas: Iterable[float] | None = None) -> dict[str, Interval]:
        """A 95% interval over the test sample for each figure that has one, by its name."""
        grid, score = checked_grid(betas), self.score
        found = {m.key: m.estimate(score, grid) for m in catalogue.MEASURES} if score else {}
        return {key: own.interval for key, own in found.items() if own and own.interval}

    def curve(self, betas: Iterable[float] | None = None) -> "pd.DataFrame":
        """Columns beta and acc; for domains, environment, acc and held_out."""
        import pandas as pd

        if not self.score:
            return pd.DataFrame(columns=["beta", "acc"])
        return pd.DataFrame(self.score.curve(checked_grid(betas)))

    def summary(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """What does not apply is None. The verdict always uses the default grid."""
        score = self.score
        return {
            **self.answer(),
            **{measure.key: measure.of(score, grid) for measure in catalogue.MEASURES},
            "curve": score.curve(grid) if score else [],
            "cells": self.cells,
            "shortcuts": self._shortcuts(grid),
            "above_ceiling": score.judgement.beats_ceiling if score else None,
        }

    def _shortcuts(self, grid: Grid) -> list[dict[str, Any]] | None:
        return [own.to_json(grid) for own in self.score.by_shortcut] or None if self.score else None


def _attribute(measure: Measure) -> property:
    def value(judged: Judged) -> float | None:
        found = measure.of(judged.score)
        return math.nan if found is None and measure.of_curve else found

    return property(value, doc=measure.meaning)


for _measure in catalogue.MEASURES:
    setattr(Judged, _measure.key, _attribute(_measure))
