"""From right and wrong answers to an audit. Tables and models both end here."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.result import Audit, Group
from irm_core.common import InputError, checks
from irm_core.scores.evaluation import Domain, DomainScore, ShiftScore, Tally
from irm_core.scores.uncertainty import DomainUncertainty, ShiftUncertainty
from irm_core.tables import Categories

Marks = NDArray[np.bool_]

MAX_ENVIRONMENTS = 200
_EMPTY_GROUPS_NAMED = 4


def by_agreement(
    source: str,
    labels: Categories,
    correct: Marks,
    agrees: Marks,
    *,
    pairing: Mapping[str, str],
    label_noise: float = 0.0,
    pairs: Mapping[tuple[int, int], int] | None = None,
) -> Audit:
    """A β curve. `pairing` only names the groups, and may be empty."""
    if label_noise and len(labels.names) != 2:
        raise InputError(f"Label noise needs two classes; {source} has {len(labels.names)}.")
    tallies = _tallies(2 * labels.codes + ~agrees, correct, 2 * len(labels.names))
    sides = [(label, side) for label in labels.names for side in (True, False)]
    groups = tuple(
        Group(_name(label, pairing.get(label), side), tally, {"label": label, "agrees": side})
        for (label, side), tally in zip(sides, tallies, strict=True)
    )
    _refuse_empty(source, [group.name for group in groups if not group.tally.examples])
    agree, disagree = tallies[::2], tallies[1::2]
    return Audit(
        source=source,
        score=ShiftScore.of_groups(agree, disagree).with_label_noise(label_noise),
        groups=groups,
        uncertainty=ShiftUncertainty(
            agree=agree, disagree=disagree, label_noise=label_noise, pairs=pairs
        ),
        pairing=pairing,
    )


def by_environment(
    source: str, labels: Categories, correct: Marks, environments: Categories, held_out: str | None
) -> Audit:
    """A bar for each environment."""
    count = len(environments.names)
    if not 2 <= count <= MAX_ENVIRONMENTS:
        raise InputError(
            f"An audit compares 2 to {MAX_ENVIRONMENTS} environments; {source} has {count:,}."
        )
    tallies = _tallies(environments.codes, correct, count)
    commonest = cross_table(environments, labels).max(axis=1).tolist()
    domains = tuple(
        Domain(name, tally.acc, name == held_out, tally.examples, most / tally.examples)
        for name, tally, most in zip(environments.names, tallies, commonest, strict=True)
    )
    groups = tuple(
        Group(name, tally, {"environment": name})
        for name, tally in zip(environments.names, tallies, strict=True)
    )
    return Audit(
        source=source,
        score=DomainScore(domains),
        groups=groups,
        uncertainty=DomainUncertainty(tallies),
    )


def cross_table(rows: Categories, columns: Categories) -> NDArray[np.int64]:
    """How often each two values occur together."""
    height, width = len(rows.names), len(columns.names)
    counts = np.bincount(rows.codes * width + columns.codes, minlength=height * width)
    return counts.reshape(height, width)


def _tallies(codes: NDArray[np.int64], correct: Marks, count: int) -> list[Tally]:
    right = np.bincount(codes[correct], minlength=count)
    return list(map(Tally, right.tolist(), np.bincount(codes, minlength=count).tolist()))


def _name(label: str, paired: str | None, agrees: bool) -> str:
    if paired is None:
        return f"label {checks.shown(label)}, attribute {'agrees' if agrees else 'disagrees'}"
    return (
        f"label {checks.shown(label)}, attribute {'' if agrees else 'not '}{checks.shown(paired)}"
    )


def _refuse_empty(source: str, names: Sequence[str]) -> None:
    if names:
        more = len(names) - _EMPTY_GROUPS_NAMED
        raise InputError(
            f"{source} has no rows with {'; or with '.join(names[:_EMPTY_GROUPS_NAMED])}"
            f"{f'; or in {more:,} more groups' if more > 0 else ''}. The curve needs every label "
            "both with its own attribute value and with another. Add such rows, or check the "
            "labels' spelling and the pairing."
        )
