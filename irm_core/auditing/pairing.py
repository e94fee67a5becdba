"""Which attribute value goes with which label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.answers import NO_LABEL
from irm_core.auditing.counting import cross_table
from irm_core.tables import MISSING, Categories

# In standard errors. A balanced test set leans one way or the other by luck.
BY_ANSWERS = "for which the model predicts it most, as the table favours no pairing"

_CLEAR_LEAN = 3.0


def choose_pairing(
    labels: Categories,
    attributes: Categories,
    answers: NDArray[np.int64],
    given: Mapping[Any, Any] | None,
) -> tuple[list[int], str]:
    """For each label the code of its attribute value, and a sentence on how they were chosen."""
    chosen = {
        labels.code_of("label", label): attributes.code_of("attribute value", value)
        for label, value in (given or {}).items()
    }
    if len(chosen) == 1 and len(labels.names) == len(attributes.names) == 2:
        chosen |= {1 - label: 1 - value for label, value in chosen.items()}
    if len(chosen) == len(labels.names):
        return [chosen[code] for code in sorted(chosen)], "The pairing is the one that you gave."
    codes, reason = _guess(labels, attributes, answers)
    opening = "Each other label" if chosen else "Each label"
    codes = [chosen.get(label, value) for label, value in enumerate(codes)]
    return codes, f"{opening} is paired with the attribute value {reason}."


def _guess(
    labels: Categories, attributes: Categories, answers: NDArray[np.int64]
) -> tuple[list[int], str]:
    lean = _lean(cross_table(labels, attributes))
    clear = bool((lean.max(axis=1) > _CLEAR_LEAN).all())
    commonest = lean.argmax(axis=1).tolist()
    if MISSING not in (same := attributes.codes_of(labels.names)):
        doubt = ", though in this table it goes more often with another; check the pairing"
        return same, "of the same name" + doubt * (clear and same != commonest)
    if clear:
        return commonest, "that it goes with most in this table"

    given = answers != NO_LABEL
    predicted = Categories(labels.names, answers[given])
    lean = _lean(cross_table(predicted, Categories(attributes.names, attributes.codes[given])))
    codes = [int(row.argmax()) if row.any() else at % len(row) for at, row in enumerate(lean)]
    return codes, BY_ANSWERS


def _lean(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """How much more often than by chance each two values occur together, in standard errors."""
    total = counts.sum()
    rows, columns = counts.sum(axis=1, keepdims=True), counts.sum(axis=0, keepdims=True)
    variance = rows * (1 - rows / total) * columns * (1 - columns / total) * total
    return (counts * total - rows * columns) / np.sqrt(np.maximum(variance, 1))
