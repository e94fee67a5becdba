"""A model that is judged by two shortcuts."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property

from irm_core.common import InputError
from irm_core.scores import cells as sums
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.crossing import CORNERS, CrossedLine, Crossing
from irm_core.scores.evaluation import ShiftScore, Shortcut

SEPARATOR = ", "
"""Between the two attribute values in the name of a group."""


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
