"""From a table's predictions, which may be classes or probabilities, to a label for each row."""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.options import Options
from irm_core.common import InputError, checks
from irm_core.tables import Categories, Column, Table, header_key, listed, value_key

NO_LABEL = -1

_SCORE_PREFIXES = ("probability", "prob", "proba", "p", "prediction", "pred", "logit", "score")
_POSITIVE_WORDS = {("no", "yes"), ("negative", "positive"), ("neg", "pos")}
# With more unknown answers than this, and a label that is never given, the codes differ.
_UNKNOWN_SHARE = 0.05


@dataclass(frozen=True)
class Answers:
    codes: NDArray[np.int64]
    """For each row, the predicted label's code, or NO_LABEL."""
    notes: tuple[str, ...] = ()


def read_answers(table: Table, labels: Categories, options: Options) -> Answers:
    names = options.names_for("prediction")
    scores = score_columns(table, labels)
    if scores and options.prediction is None and not table.find(*names):
        return _from_highest_score(table, scores, labels)
    column = table.column(*names)
    if _holds_scores(column, labels):
        return _from_scores(column, column.numbers(), labels, options)
    predicted = column.categories()
    keys = [value_key(name) for name in predicted.names]
    are_labels = set(keys) <= set(map(value_key, labels.names))
    # 0 and 1, or false and true, say "is it the positive class?" whatever the labels are called.
    are_flags = not are_labels and len(labels.names) == 2 and set(keys) <= {"0", "1"}
    if predicted.are_numbers and (are_flags or options.threshold is not None):
        return _from_scores(column, np.array(keys, float)[predicted.codes], labels, options)
    return _from_classes(column, predicted, labels)


def score_columns(table: Table, labels: Categories) -> dict[str, str]:
    """Columns such as prob_cat and prob_dog, by their class, if every label has one."""
    for prefix in _SCORE_PREFIXES:
        found = {
            _class_key(name[len(prefix) + 1 :]): name
            for name in table.names
            if header_key(name).startswith(prefix + "_")
        }
        if all(_class_key(label) in found for label in labels.names):
            return found
    return {}


def _class_key(text: str) -> str:
    return value_key(text).replace(" ", "_")


def _from_highest_score(table: Table, columns: dict[str, str], labels: Categories) -> Answers:
    code_of = {_class_key(label): code for code, label in enumerate(labels.names)}
    codes, best = np.full(len(table), NO_LABEL), np.full(len(table), -np.inf)
    for key, name in columns.items():
        scores = table.column(name).numbers()
        codes[scores > best] = code_of.get(key, NO_LABEL)
        best = np.maximum(best, scores)
    return Answers(codes, (f"The prediction is the highest of {listed(list(columns.values()))}.",))


def _holds_scores(column: Column, labels: Categories) -> bool:
    """Whether the cells are numbers that are not simply classes."""
    keys = set(map(value_key, labels.names))
    if all(value_key(cell) in keys for cell in set(column.cells)):
        return False
    if column.is_mostly_fractions():
        return True  # also with a faulty cell, which is then named
    with contextlib.suppress(InputError):
        return bool((column.numbers() % 1).any())
    return False


def _from_scores(
    column: Column, numbers: NDArray[np.float64], labels: Categories, options: Options
) -> Answers:
    name = checks.shown(column.name)
    if len(labels.names) != 2:
        raise InputError(
            f"Column {name} is read as probabilities, which decide between two labels, but there "
            f"are {len(labels.names):,}: {listed(labels.names)}. Give the predicted class, or a "
            f"column for each class, such as {checks.shown('prob_' + labels.names[0])}."
        )
    if (
        options.threshold is None
        and (outside := np.flatnonzero((numbers < 0) | (numbers > 1))).size
    ):
        column.refuse(
            int(outside[0]),
            "which is neither a label nor a probability from 0 to 1. For other scores, set the "
            "threshold: 0 for logits, 50 for percentages.",
        )
    threshold = 0.5 if options.threshold is None else options.threshold
    positive = _positive(column, labels, options.positive)
    answer = checks.shown(labels.names[positive])
    note = f"A value above {threshold:g} in column {name} predicts {answer}."
    return Answers(np.where(numbers > threshold, positive, 1 - positive), (note,))


def _positive(column: Column, labels: Categories, given: object) -> int:
    if given is not None:
        return labels.code_of("label", given)
    words = f"_{header_key(column.name)}_"
    named = [code for code in (0, 1) if f"_{header_key(labels.names[code])}_" in words]
    if labels.are_numbers:
        return 0 if words.endswith("_0_") and named == [0] else 1
    if named:
        return max(named, key=lambda code: len(labels.names[code]))  # not_spam holds spam too
    if tuple(map(value_key, labels.names)) in _POSITIVE_WORDS:
        return 1
    first, second = map(checks.shown, labels.names)
    raise InputError(
        f"Column {checks.shown(column.name)} holds probabilities, but of {first} or of {second}? "
        "Say which label is the positive one (--positive LABEL)."
    )


def _from_classes(column: Column, predicted: Categories, labels: Categories) -> Answers:
    code_of = {value_key(label): code for code, label in enumerate(labels.names)}
    known = [code_of.get(value_key(name), NO_LABEL) for name in predicted.names]
    codes = np.array(known)[predicted.codes]
    unknown = [name for name, code in zip(predicted.names, known, strict=True) if code == NO_LABEL]
    if not unknown:
        return Answers(codes, predicted.notes)
    count = int((codes == NO_LABEL).sum())
    if len(known) - len(unknown) < len(labels.names) and count > _UNKNOWN_SHARE * len(codes):
        raise InputError(
            f"{column.table.source}: the predictions {listed(predicted.names)} do not match the "
            f"labels {listed(labels.names)}. Write each class the same way in both columns."
        )
    note = f"No row is labelled {listed(unknown)}, so those predictions ({count:,}) count as wrong."
    return Answers(codes, (*predicted.notes, note))
