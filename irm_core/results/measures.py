"""The figures that tables show, in their order. A table has a column only if some run has it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from irm_core.results.groups import SeedGroup, Spread
from irm_core.scores.betas import Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.shortcuts import TwoShortcutScore


class Measure(NamedTuple):
    key: str
    """Its name in JSON and in `Score.intervals`."""
    title: str
    of: Callable[[Score, Grid], float | None]

    def over_seeds(self, group: SeedGroup, grid: Grid) -> Spread | None:
        """None if a seed lacks it, since a mean of some seeds would pass for that of all."""
        values = [value for score in group.scores if (value := self.of(score, grid)) is not None]
        return Spread.of(values) if values and len(values) == len(group.scores) else None

    def text(self, group: SeedGroup, grid: Grid) -> str:
        if not group.scores:
            return "no model"
        return spread.percent() if (spread := self.over_seeds(group, grid)) else ""


def _second_gap(score: Score, grid: Grid) -> float | None:
    return score.by_shortcut[1].score.gap(grid) if isinstance(score, TwoShortcutScore) else None


HELD_OUT = Measure("held_out_acc", "Held-out %", lambda score, _: score.held_out_acc)
AVERAGE = Measure("avg_acc", "Average %", Score.average)
GAP = Measure("acc_gap", "Gap", Score.gap)
SECOND_GAP = Measure("second_gap", "Mark gap", _second_gap)
WORST = Measure("worst_acc", "Worst %", Score.worst)
WORST_GROUP = Measure("worst_group_acc", "Worst group %", lambda score, _: score.worst_group_acc)
BALANCED = Measure("balanced_acc", "Balanced %", lambda score, _: score.balanced_acc)
FLIPS = Measure("flip_rate", "Flips %", lambda score, _: score.flip_rate)

EVERY = (HELD_OUT, AVERAGE, GAP, SECOND_GAP, WORST, WORST_GROUP, BALANCED, FLIPS)
# Balanced accuracy is close to the average on most tasks, so tables of several runs leave it out.
USUAL = tuple(measure for measure in EVERY if measure is not BALANCED)


def present(scores: Iterable[Score], grid: Grid, among: Sequence[Measure] = USUAL) -> list[Measure]:
    scores = list(scores)
    return [
        measure
        for measure in among
        if measure in (AVERAGE, GAP, WORST) or any(measure.of(s, grid) is not None for s in scores)
    ]


def headline(groups: Sequence[SeedGroup]) -> tuple[Measure, str]:
    """The accuracy to rank runs by, and its name. Most of an average is training domains."""
    scores = [score for group in groups for score in group.scores]
    if scores and all(score.held_out_acc is not None for score in scores):
        return HELD_OUT, "Held-out accuracy"
    return AVERAGE, "Average accuracy"
