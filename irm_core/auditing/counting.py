"""From right and wrong answers to cells, and from cells to an audit."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Audit, Group
from irm_core.common import InputError, checks, plurals
from irm_core.scores import cells as sums
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import Score, ShiftScore
from irm_core.scores.uncertainty import DomainUncertainty
from irm_core.scores.units import design_effects
from irm_core.tables import Categories

Marks = NDArray[np.bool_]
Crossing = NDArray[np.int64]
"""Counts, as labels × groups."""

MAX_CROSSINGS = 4_000_000
"""Of labels with groups."""
_EMPTY_GROUPS_NAMED = 4


def cross_table(rows: Categories, columns: Categories, where: Marks | None = None) -> Crossing:
    """How often each two values occur together."""
    height, width = len(rows.names), len(columns.names)
    if height * width > MAX_CROSSINGS:
        raise InputError(
            f"There are {height:,} labels and {width:,} groups. "
            f"Their product may be at most {MAX_CROSSINGS:,}."
        )
    codes = rows.codes * width + columns.codes
    counts = np.bincount(codes if where is None else codes[where], minlength=height * width)
    return counts.reshape(height, width)


def cells_of(
    predictions: Predictions, groups: Categories, agrees: Marks | None = None
) -> tuple[Cell, ...]:
    """Those that have rows, by label and then by group. `agrees` is the same within a cell."""
    labels, correct = predictions.labels, predictions.correct
    rows, right = cross_table(labels, groups), cross_table(labels, groups, correct)
    effects = np.ones(rows.size)
    if predictions.units is not None:
        places = labels.codes * len(groups.names) + groups.codes
        effects[: places.max() + 1] = design_effects(places, predictions.units, correct)
    sides = None if agrees is None else cross_table(labels, groups, agrees)
    return tuple(
        Cell(
            labels.names[label],
            groups.names[group],
            int(right[label, group]),
            int(rows[label, group]),
            None if sides is None else bool(sides[label, group]),
            float(effects[label * len(groups.names) + group]),
        )
        for label, group in np.argwhere(rows).tolist()
    )


def shift_score(source: str, counts: Counts, pairing: Mapping[str, str]) -> ShiftScore:
    labels = sums.by_label(counts.cells)
    if counts.label_noise and len(labels) != 2:
        raise InputError(f"Label noise needs two classes, and there are {len(labels)}.")
    _refuse_empty(source, [g.name for g in _sides(counts, pairing) if not g.tally.examples])
    return ShiftScore.of_counts(counts)


def audit_of(source: str, score: Score, pairing: Mapping[str, str] | None = None) -> Audit:
    """Tables and models both end here. The pairing only names the groups."""
    pairing, counts = pairing or {}, score.counts
    assert counts
    score = dataclasses.replace(score, overall=sums.pooled(counts.cells))
    groups = _sides(counts, pairing) if score.has_betas else _environments(score, counts)
    luck = score.uncertainty or DomainUncertainty([group.tally for group in groups])
    return Audit(source=source, score=score, groups=groups, uncertainty=luck, pairing=pairing)


def _environments(score: Score, counts: Counts) -> tuple[Group, ...]:
    parts = sums.by_group(counts.cells)
    names = [point["environment"] for point in score.curve()]
    return tuple(Group(name, sums.pooled(parts[name]), {"environment": name}) for name in names)


def _sides(counts: Counts, pairing: Mapping[str, str]) -> tuple[Group, ...]:
    return tuple(
        Group(_name(label, pairing.get(label), side), tally, {"label": label, "agrees": side})
        for label, *tallies in zip(sums.by_label(counts.cells), *counts.sides, strict=True)
        for side, tally in zip((True, False), tallies, strict=True)
    )


def _name(label: str, paired: str | None, agrees: bool) -> str:
    if paired is None:
        return f"label {checks.shown(label)}, attribute {'agrees' if agrees else 'disagrees'}"
    return (
        f"label {checks.shown(label)}, attribute {'' if agrees else 'not '}{checks.shown(paired)}"
    )


def _refuse_empty(source: str, names: Sequence[str]) -> None:
    if names:
        either = "; or with "
        groups = plurals.joined(names, _EMPTY_GROUPS_NAMED, between=either, last=either)
        raise InputError(
            f"{source} has no rows with {groups}. The curve needs every label "
            "both with its own attribute value and with another. Add such rows, check the "
            "labels' spelling and the pairing, or compare the values as they are "
            "(--environment COLUMN)."
        )
