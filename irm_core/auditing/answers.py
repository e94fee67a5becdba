"""From a table's predictions, which may be classes or scores, to a label for each row."""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing import columns
from irm_core.auditing.options import Options
from irm_core.common import InputError, checks
from irm_core.tables import MISSING, Categories, Column, Table, header_key, listed, roles, value_key
from irm_core.tables.cells import plain_number, spelling_key, words_of

NO_LABEL = MISSING

_SCORE_PREFIXES = (*roles.SCORE, "probabilities", "scores", "p", "prediction", "pred", "y_pred")
_NOT_CLASSES = {"class", "label", "name", "id", "idx", "index", "max", "top", "top1", "true"}
_NOT_CLASSES |= {"conf", "confidence", "prob", "proba", "probability", "score", "correct"}
_POSITIVE_WORDS = {("no", "yes"), ("n", "y"), ("negative", "positive"), ("neg", "pos")}
# With more unknown answers than this, and a label that is never given, the codes differ.
_UNKNOWN_SHARE = 0.05


@dataclass(frozen=True)
class Answers:
    codes: NDArray[np.int64]
    """For each row, the predicted label's code, or NO_LABEL."""
    columns: tuple[str, ...]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def read_answers(table: Table, label_column: str, labels: Categories, options: Options) -> Answers:
    has_own = options.prediction is not None or table.find(*roles.PREDICTED_CLASS)
    is_one_of_many = _number_at_end(label_column) is not None  # target_0 of several targets
    if not (has_own or is_one_of_many) and (scores := score_columns(table, labels)):
        return _from_highest_score(table, scores, labels)
    column = table.column(columns.needed(table, "prediction", options))
    if column.name == label_column:
        raise InputError("The label and the prediction must be different columns.")
    has_threshold = options.threshold is not None and column.is_mostly_numbers()
    if has_threshold or _holds_fractions(column, labels):
        return _from_scores(column, column.numbers(), label_column, labels, options)
    predicted = column.categories()
    keys = [value_key(name) for name in predicted.names]
    are_labels = MISSING not in labels.codes_of(predicted.names)
    # 0 and 1, or false and true, say "is it the positive class?" whatever the labels are called.
    if not are_labels and len(labels.names) == 2 and set(keys) <= {"0", "1"}:
        flags = np.array(keys, float)[predicted.codes]
        return _from_scores(column, flags, label_column, labels, options)
    return _from_classes(column, predicted, labels, options)


def score_columns(table: Table, labels: Categories) -> dict[str, str]:
    """Columns such as prob_cat and prob_dog, by their class, if every label has one."""
    own = set(map(_class_key, labels.names))
    are_numbers = labels.are_numbers

    def is_class(key: str) -> bool:
        return key in own or (bool(plain_number(key)) if are_numbers else key not in _NOT_CLASSES)

    for prefix in _SCORE_PREFIXES:
        found = {
            _class_key(name[len(prefix) + 1 :]): name
            for name in table.names
            if header_key(name).startswith(prefix + "_")
        }
        if own <= found.keys():
            return {key: name for key, name in found.items() if is_class(key)}
    return {}


def _class_key(text: str) -> str:
    return spelling_key(text).replace(" ", "_")


def _number_at_end(name: str) -> str | None:
    last = header_key(name).rpartition("_")[2]
    return last if "_" in header_key(name) and last.isdecimal() else None


def _from_highest_score(table: Table, names: dict[str, str], labels: Categories) -> Answers:
    code_of = {_class_key(label): code for code, label in enumerate(labels.names)}
    codes, best = np.full(len(table), NO_LABEL), np.full(len(table), -np.inf)
    for key, name in names.items():
        scores = table.column(name).numbers()
        codes[scores > best] = code_of.get(key, NO_LABEL)
        best = np.maximum(best, scores)
    used = tuple(names.values())
    unknown = [name for key, name in names.items() if key not in code_of]
    count = int((codes == NO_LABEL).sum())
    warnings = (_counted_wrong(unknown, count),) if count else ()
    return Answers(codes, used, (f"The prediction is the highest of {listed(used)}.",), warnings)


def _holds_fractions(column: Column, labels: Categories) -> bool:
    """Whether the cells are numbers that are neither whole nor simply classes."""
    keys = set(map(value_key, labels.names))
    # The first cells settle a column of scores, and spare counting a million of them.
    if keys.issuperset(map(value_key, column.cells[:100])) and all(
        value_key(cell) in keys for cell in column.counts
    ):
        return False
    if len(labels.names) > 2 and any("." in key and plain_number(key) for key in keys):
        return False  # codes such as 250.1, of which the model knows more than the table has
    if column.is_mostly_fractions():
        return True  # also with a faulty cell, which is then named
    with contextlib.suppress(InputError):
        return bool((column.numbers() % 1).any()) or "%" in column.cells[0]
    return False


def _from_scores(
    column: Column,
    numbers: NDArray[np.float64],
    label_column: str,
    labels: Categories,
    options: Options,
) -> Answers:
    name = checks.shown(column.name)
    if len(labels.names) != 2:
        raise InputError(
            f"Column {name} is read as scores, which decide between two labels, but there are "
            f"{len(labels.names):,}: {listed(labels.names)}. Give the predicted class with no "
            "threshold, or a column for each class, such as "
            f"{checks.shown('prob_' + labels.names[0])}."
        )
    threshold, written = _threshold(column, numbers, options.threshold)
    positive = _positive(column, label_column, labels, options.positive)
    is_above, low, high = numbers > threshold, numbers.min(), numbers.max()
    answer = checks.shown(labels.names[positive])
    note = f"A value above {written} in column {name} predicts {answer}."
    is_odd = not low <= threshold < high or (0 <= low < threshold < 1 and high > 2)
    warning = (
        f"Column {name} runs from {low:g} to {high:g}, and {is_above.mean():.0%} of it is above "
        f"{threshold:g}. Check the threshold (--threshold X)."
    )
    codes = np.where(is_above, positive, 1 - positive)
    return Answers(codes, (column.name,), (note,), (warning,) * bool(is_odd))


def _threshold(
    column: Column, numbers: NDArray[np.float64], given: float | None
) -> tuple[float, str]:
    """On the scale of the numbers, and as a note should write it."""
    outside = np.flatnonzero((numbers < 0) | (numbers > 1))
    if given is None:
        if outside.size:
            column.refuse(
                int(outside[0]),
                "which is neither a label nor a probability from 0 to 1. For other scores, set "
                "the threshold (--threshold X): 0 for logits, 50 for percentages.",
            )
        return 0.5, "0.5"
    if given > 1 and "%" in column.cells[0]:
        return given / 100, f"{given:g}%"
    if not outside.size and (given >= 1 or (given <= 0 and given < numbers.min())):
        raise InputError(
            f"Column {checks.shown(column.name)} runs from {numbers.min():g} to "
            f"{numbers.max():g}, so {'no' if given > 0 else 'every'} value is above {given:g}. "
            "Set a threshold between 0 and 1, or none (--threshold X)."
        )
    return given, f"{given:g}"


def _positive(column: Column, label_column: str, labels: Categories, given: object) -> int:
    if given is not None:
        return labels.code_of("label", given)
    if labels.are_numbers:
        code = _positive_number(column, label_column, labels)
    else:
        words = f"_{header_key(column.name)}_"
        named = [code for code in (0, 1) if f"_{header_key(labels.names[code])}_" in words]
        is_usual = tuple(value_key(name).lower() for name in labels.names) in _POSITIVE_WORDS
        # not_spam holds spam too, and the y of y_pred is no label.
        named = [code for code in named if len(labels.names[code]) > 1 or not is_usual]
        code = max(named, key=lambda at: len(labels.names[at]), default=1 if is_usual else None)
    if code is None:
        first, second = map(checks.shown, labels.names)
        raise InputError(
            f"Column {checks.shown(column.name)} holds scores, but of {first} or of {second}? "
            "Say which label is the positive one (--positive LABEL)."
        )
    return code


def _positive_number(column: Column, label_column: str, labels: Categories) -> int | None:
    """The larger, unless the column is named after the smaller, as prob_0 may be."""
    end = _number_at_end(column.name)
    if end != value_key(labels.names[0]) or end == _number_at_end(label_column):
        return 1
    stem = header_key(column.name).removesuffix(f"_{end}")
    if other := column.table.find(f"{stem}_{value_key(labels.names[1])}"):
        # Otherwise the two may be of different targets, or from different models.
        total = column.numbers() + column.table.column(other).numbers()
        return 0 if np.allclose(total, total[0], rtol=0.02, atol=1e-3) else None
    return 0 if stem in _SCORE_PREFIXES else None


def _from_classes(
    column: Column, predicted: Categories, labels: Categories, options: Options
) -> Answers:
    known = labels.codes_of(predicted.names)
    codes = np.array(known)[predicted.codes]
    notes = predicted.notes
    if options.threshold is not None:
        notes += (f"Column {checks.shown(column.name)} holds classes, so no threshold is used.",)
    unknown = [name for name, code in zip(predicted.names, known, strict=True) if code == NO_LABEL]
    if not unknown:
        return Answers(codes, (column.name,), notes)
    count = int((codes == NO_LABEL).sum())
    are_many = count > _UNKNOWN_SHARE * len(codes)
    says_class = not {"class", "label"}.isdisjoint(words_of(column.name))
    may_be_scores = predicted.are_numbers and len(labels.names) == 2 and not says_class
    if may_be_scores and len(known) > 2 and (len(unknown) > 1 or _is_far(unknown[0], labels)):
        raise InputError(
            f"{column.table.source}: the predictions {listed(predicted.names)} look like scores, "
            f"since the labels are {listed(labels.names)}. Say above which score the answer is "
            "positive (--threshold X). If they are classes, call the column predicted_class."
        )
    if len(known) - len(unknown) < len(labels.names) and are_many:
        raise InputError(
            f"{column.table.source}: the predictions {listed(predicted.names)} do not match the "
            f"labels {listed(labels.names)}. Write each class the same way in both columns"
            + ", or set a threshold for scores (--threshold X)" * may_be_scores
            + "."
        )
    note = (_counted_wrong(unknown, count),)
    return Answers(codes, (column.name,), notes + note * (not are_many), note * are_many)


def _is_far(number: str, labels: Categories) -> bool:
    """Beside 0 and 1, a 2 may be a class that the table lacks, and -1 a refusal to answer."""
    if not labels.are_numbers:
        return True
    return min(abs(float(value_key(number)) - float(value_key(n))) for n in labels.names) > 1


def _counted_wrong(unknown: list[str], count: int) -> str:
    return f"No row is labelled {listed(unknown)}, so those predictions ({count:,}) count as wrong."
