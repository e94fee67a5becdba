"""Which of a table's columns does the model's accuracy depend on?"""

import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc

from irm_core.auditing import counting, grouping
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Finding, Scan
from irm_core.common import InputError
from irm_core.scores import contrasts
from irm_core.scores.units import effects_between
from irm_core.tables import ids, roles

FALSE_ALARMS = 0.05


Floats = NDArray[np.float64]


class Evidence(NamedTuple):
    """The clearest sorts first."""

    p_value: float
    tie_break: float
    """For p-values that are too small for a float."""
    is_throughout: bool
    """Whether a group that is hard for all labels shows more clearly than any one cell."""


def scan(predictions: Predictions) -> Scan:
    table, ranked, left_out = predictions.table, [], {}
    for name in dict.fromkeys(table.names):
        if name in predictions.columns:
            continue
        try:
            found = _tried(name, predictions)
        except InputError as error:
            found = f"it cannot be read ({str(error).partition(': ')[2].rstrip('.') or error})"
        if isinstance(found, str):
            left_out[name] = found
        else:
            ranked.append(found)
    findings = []
    for (chance, *_), finding in sorted(ranked, key=lambda entry: entry[0]):
        p_value = min(chance * len(ranked), 1.0)
        is_clear = p_value <= FALSE_ALARMS
        findings.append(dataclasses.replace(finding, p_value=p_value, significant=is_clear))
    return Scan(tuple(findings), left_out)


def _grouped(name: str, predictions: Predictions) -> Grouping | str:
    """Or else why the column is left out."""
    if roles.is_model_output(name):
        return "an output of the model"
    if name == predictions.unit_column:
        return "the unit"
    table = predictions.table
    most = grouping.most_values("attribute", len(predictions.labels.names))
    numbers = None if ids.holds_codes(name) else table.stored_numbers(name)
    if numbers is None or len(np.unique(numbers[: grouping.GLANCE])) <= most:
        column = table.column(name)
        if not grouping.is_measurement(column, most):
            limit = min(max(len(table) // 4, most), grouping.MAX_ENVIRONMENTS - 1)
            if grouping.has_more_values(column, limit):
                return "an id, or too many different values"
            return grouping.of_values(column)
        numbers = column.numbers(allow_missing=True)
    if ids.counts_rows(numbers, sampled=True):
        return "an id"
    if _decides_the_answer(numbers, predictions):
        return "a score: a threshold on it gives the predictions"
    return grouping.binned(name, numbers)


def _tried(name: str, predictions: Predictions) -> tuple[Evidence, Finding] | str:
    """The finding with what it is ranked by, or why the column is left out."""
    if isinstance(groups := _grouped(name, predictions), str):
        return groups
    labels = predictions.labels
    values = groups.with_missing().values
    rows = counting.cross_table(labels, values)
    if not ((rows > 0).sum(axis=1) > 1).any():
        return "one value" if len(values.names) == 1 else "one value for each label"
    wrong = counting.cross_table(labels, values, ~predictions.correct)
    effects = np.ones(len(values.names))
    if predictions.units is not None:
        coded = values.codes, labels.codes, predictions.units
        effects[: values.codes.max() + 1] = effects_between(*coded, predictions.correct)
    found = evidence(rows / effects, wrong / effects)
    # A shortcut helps one label where it hurts another, and its curve needs every cell.
    is_shortcut = not found.is_throughout and rows.shape[0] == rows.shape[1] and rows.all()
    finding = Finding(
        column=name,
        spread=contrasts.spread(counting.cells_of(predictions, values)),
        groups=len(values.names),
        role="attribute" if groups.is_binned or is_shortcut else "environment",
        has_missing=len(values.names) > len(groups.values.names),
    )
    return found, finding


def _decides_the_answer(numbers: Floats, predictions: Predictions) -> bool:
    if len(predictions.labels.names) != 2:
        return False
    first, second = (numbers[predictions.answers.codes == code] for code in (0, 1))
    if min(len(first), len(second)) < 10:
        return False
    return bool(first.max() <= second.min() or second.max() <= first.min())


def evidence(rows: Floats, wrong: Floats) -> Evidence:
    """Against "within each label, errors fall on the groups by chance".

    The tables are labels × groups. Each cell is tested against the rest of its label, which finds
    a shortcut, and each group against the rest over all labels, which finds a group that is hard
    throughout (Cochran, Mantel and Haenszel). Bonferroni's correction covers all these tests.
    """
    total = np.maximum(rows.sum(axis=1, keepdims=True), 1)
    rate = wrong.sum(axis=1, keepdims=True) / total
    excess = wrong - rows * rate
    variance = rows * rate * (1 - rate) * (total - rows) / np.maximum(total - 1, 1)
    by_cell = _least_likely(excess, variance)
    by_group = _least_likely(excess.sum(axis=0)[None], variance.sum(axis=0)[None])
    chance, tie_break = min(by_cell, by_group)
    return Evidence(2 * chance, tie_break, by_group < by_cell)


def _least_likely(excess: Floats, variance: Floats) -> tuple[float, float]:
    is_tested = variance > 0
    if not is_tested.any():
        return 1.0, 0.0
    # With two groups, one's excess is the other's lack, so that is one test.
    tests = sum(count - (count == 2) for count in is_tested.sum(axis=1).tolist())
    size, spread = np.abs(excess[is_tested]), variance[is_tested]
    # A Poisson count is as skewed as a count of errors with this variance can be. So unlike the
    # normal tail, its tail also serves for small cells and rare errors.
    tails = gammainc(spread + size, spread)
    return 2 * tests * float(tails.min()), -float((size**2 / spread).max())
