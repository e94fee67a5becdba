"""The right answers that were counted on a test set. Every figure follows from them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from irm_core.common import InputError, checks
from irm_core.scores import cells as sums
from irm_core.scores.cells import Cell
from irm_core.scores.crossing import Crossing
from irm_core.scores.intervals import Tally
from irm_core.scores.judgement import Estimate
from irm_core.scores.uncertainty import DomainUncertainty

OUTCOMES = ((0, 0), (0, 1), (1, 0), (1, 1))
_MOST_ROWS = 10**12


@dataclass(frozen=True)
class Counts:
    cells: tuple[Cell, ...]
    """By clean label. None is empty."""
    label_noise: float = 0.0
    even_sides: bool = False
    """Whether balanced accuracy is taken at β = 0.5, as for a run, and not over the rows."""
    pairs: Mapping[tuple[int, int], int] | None = None
    """If each image was scored both ways: how many were (right if agreeing, right if not)."""
    flips: int | None = None
    """How many of those images got two different answers."""
    crossing: Crossing | None = None
    """If there are two shortcuts, and each image was scored all four ways."""

    @cached_property
    def noisy_cells(self) -> tuple[Cell, ...]:
        return sums.with_label_noise(self.cells, self.label_noise)

    @cached_property
    def sides(self) -> tuple[list[Tally], list[Tally]]:
        """For each label, the rows whose attribute agrees; and the rest."""
        labels = sums.by_label(self.cells).values()
        agree, disagree = (
            [sums.pooled([cell for cell in label if cell.agrees == side]) for label in labels]
            for side in (True, False)
        )
        return agree, disagree

    @property
    def flipped(self) -> Estimate | None:
        if self.flips is None or not self.pairs:
            return None
        return Estimate.of_share(Tally(self.flips, sum(self.pairs.values())))

    @property
    def worst_group(self) -> Estimate:
        cells = self.noisy_cells
        return Estimate(
            min(cell.acc for cell in cells),
            lambda: DomainUncertainty([cell.tally for cell in cells]).worst(()),
        )

    @cached_property
    def balanced(self) -> Estimate:
        terms = sums.balanced_terms(self.noisy_cells, even_sides=self.even_sides)
        if self.pairs:
            # Both sides hold the same images, so together they tell no less than one of them.
            terms = [(weight, _halved(tally)) for weight, tally in terms]
        return Estimate.of_sum(terms)

    @property
    def lead(self) -> Estimate:
        """Balanced accuracy above that of any constant answer."""
        return self.balanced.above(1 / len(sums.by_label(self.cells)))

    @property
    def lead_in_best_group(self) -> Estimate | None:
        """A group of one label says nothing: a constant answer can be right on all of it."""
        leads = [
            Estimate.of_sum(sums.balanced_terms(cells)).above(1 / len(cells))
            for cells in sums.by_group(self.cells).values()
            if len(cells) > 1
        ]
        return Estimate.largest(leads) if leads else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "cells": [sums.stored(cell._asdict()) for cell in self.cells],
            "label_noise": self.label_noise,
            "pairs": self.pairs and [self.pairs[outcome] for outcome in OUTCOMES],
            "flips": self.flips,
        } | ({"crossing": self.crossing.to_dict()} if self.crossing else {})

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], *, has_betas: bool) -> Counts:
        """A run's counts."""
        cells = tuple(_checked_cell(Cell(**cell)) for cell in values["cells"])
        if not cells or len({cell[:2] for cell in cells}) < len(cells):
            raise InputError("its cells are missing or repeated")
        noise = checks.number("label_noise", values["label_noise"], 0, 0.5)
        pairs, flips = _checked_pairs(values["pairs"]), values["flips"]
        if flips is not None and not _is_count(flips, sum((pairs or {}).values())):
            raise InputError("its flips are no count of its test images")
        if has_betas and {cell.agrees for cell in cells} != {True, False}:
            raise InputError("some of its cells must agree with their label, and the rest disagree")
        crossing = Crossing.from_dict(values["crossing"]) if "crossing" in values else None
        return cls(cells, noise, has_betas, pairs, flips, crossing)


def _halved(tally: Tally) -> Tally:
    rows = math.ceil(tally.examples / 2)
    return Tally(tally.acc * rows, rows)


def _is_count(value: object, most: int = _MOST_ROWS) -> bool:
    return type(value) is int and 0 <= value <= most


def _checked_cell(cell: Cell) -> Cell:
    if not isinstance(cell.label, str) or not isinstance(cell.group, str):
        raise InputError("a cell's label and group must be text")
    if not (cell.rows and _is_count(cell.rows) and _is_count(cell.correct, cell.rows)):
        raise InputError("a cell needs some rows, and at most as many right answers")
    checks.number("design_effect", cell.design_effect, 1, cell.rows)
    return cell


def _checked_pairs(times: Sequence[int] | None) -> dict[tuple[int, int], int] | None:
    if times is None:
        return None
    if not all(map(_is_count, times)) or not any(times):
        raise InputError("its pairs are no counts of test images")
    return dict(zip(OUTCOMES, times, strict=True))
