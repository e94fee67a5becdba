"""A model that is judged by two shortcuts."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from irm_core.common import InputError
from irm_core.scores import cells as sums
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.crossing import CORNERS, CrossedLine, Crossing
from irm_core.scores.evaluation import Score, ShiftScore
from irm_core.scores.intervals import Interval
from irm_core.scores.judgement import Judgement

SEPARATOR = ", "
"""Between the two attribute values in the name of a group."""


class Shortcut(NamedTuple):
    """One of several shortcuts that a model is judged by."""

    name: str
    score: Score
    """As this shortcut alone varies. Its cells are by label and this shortcut."""

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        gaps = {"acc_gap": self.score.gap(grid), "signed_gap": self.score.signed_gap(grid)}
        return {"name": self.name, **gaps, "verdict": self.score.verdict}

    @staticmethod
    def leading(shortcuts: Sequence[Shortcut]) -> Shortcut:
        """The one with the largest gap; of equal ones, the first."""
        return max(shortcuts, key=lambda shortcut: shortcut.score.gap())

    @staticmethod
    def overall(shortcuts: Sequence[Shortcut], crossed: Sequence[Cell]) -> Judgement:
        """That of the leading one. With no gap, any uneven cells still count, crossed or not."""
        found = Shortcut.leading(shortcuts).score.judgement
        choices = (crossed, *(shortcut.score.cells for shortcut in shortcuts))
        judgements = (dataclasses.replace(found, cells=cells) for cells in choices)
        return next((one for one in judgements if one.verdict == "uneven"), found)


@dataclass(frozen=True)
class _OneVaried(ShiftScore):
    line: CrossedLine = field(kw_only=True, compare=False, repr=False)

    @cached_property
    def uncertainty(self) -> CrossedLine:
        return self.line


@dataclass(frozen=True)
class TwoShortcutScore(_OneVaried):
    """Its curve is the first shortcut's, with the second at its mean training β.

    Its cells are by label and both shortcuts, and its verdict is that of the larger gap.
    """

    by_shortcut: tuple[Shortcut, Shortcut] = field(kw_only=True, compare=False, repr=False)

    @classmethod
    def of_counts(cls, counts: Counts) -> TwoShortcutScore:
        """The cells are sorted by label, then by the first attribute, then by the second."""
        if not (crossing := counts.crossing) or len(counts.cells) != 2 * len(CORNERS):
            raise InputError("two shortcuts need eight cells")
        first, second = (_one_varied(counts, crossing, varied) for varied in (0, 1))
        both = Shortcut(crossing.names[0], first), Shortcut(crossing.names[1], second)
        return cls(**first.to_dict(), counts=counts, line=first.line, by_shortcut=both)

    def accuracy_at(self, first_beta: float, second_beta: float) -> float:
        """It is exact, because an environment is a mixture of the four passes."""
        return dataclasses.replace(self.line, held_at=second_beta).value(1 - first_beta, first_beta)

    @cached_property
    def judgement(self) -> Judgement:
        each = [dataclasses.replace(s.judgement, shortcut=name) for name, s in self.by_shortcut]
        return Judgement.of_shortcuts(each, self.cells)

    @property
    def balanced_acc(self) -> float | None:
        return self.by_shortcut[0].score.balanced_acc

    @property
    def flip_rate(self) -> float | None:
        return self.by_shortcut[0].score.flip_rate

    def intervals(self, grid: Grid = DEFAULT_GRID) -> dict[str, Interval]:
        first, second = (shortcut.score.intervals(grid) for shortcut in self.by_shortcut)
        worst = super().intervals(grid)["worst_group_acc"]
        return first | {"worst_group_acc": worst, "second_gap": second["acc_gap"]}

    def summary(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        return super().summary(grid) | {"shortcuts": [s.to_json(grid) for s in self.by_shortcut]}


def _one_varied(counts: Counts, crossing: Crossing, varied: int) -> _OneVaried:
    noise, held_at = counts.label_noise, crossing.betas[1 - varied]
    cells = []
    for label, own in enumerate(sums.by_label(counts.noisy_cells).values()):
        at = dict(zip(CORNERS, own, strict=True))
        for value in (0, 1):
            helped, misled = (
                at[(value, other) if varied == 0 else (other, value)]
                for other in (label, 1 - label)
            )
            acc = (1 - held_at) * helped.acc + held_at * misled.acc
            group = helped.group.split(SEPARATOR)[-varied]
            cells.append(Cell(helped.label, group, acc * helped.rows, helped.rows, value == label))
    pairs = crossing.pairs(varied, noise)
    line = CrossedLine(crossing, varied, held_at, noise)
    plain = ShiftScore.of_groups(*counts.sides).with_label_noise(noise)
    return _OneVaried(
        line.value(1, 0),
        line.value(0, 1),
        plain.chance,
        plain.ceiling,
        counts=Counts(tuple(cells), 0.0, True, pairs, pairs[0, 1] + pairs[1, 0]),
        line=line,
    )
