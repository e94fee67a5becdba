"""What a scan makes of each of the table's own columns, or why it leaves one out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from irm_core.auditing import grouping
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.periods import Times
from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Origin
from irm_core.auditing.scanning import chance, words
from irm_core.auditing.scanning.candidates import Candidate
from irm_core.common import InputError
from irm_core.common.lazy import Floats
from irm_core.datasets.tabular import kinds, selection
from irm_core.tables import MISSING, Categories, Column, Table, ids, roles

_MOST_SCORES = 3
_LEAST_SCORE_VALUES = 5
_MOST_TURNING_POINTS = 36

Grouped = Iterator[tuple[Candidate, Grouping]]


class LeftOut(Exception):
    """Its message is the reason."""


class IsOutput(LeftOut):
    """The column comes from the model."""


def scores_of(predictions: Predictions) -> list[Floats]:
    """The model's outputs that are more finely graded than its answers."""
    table, found = predictions.table, []
    names = [*predictions.answers.columns, *filter(roles.is_model_output, table.names)]
    least = max(_LEAST_SCORE_VALUES, len(predictions.labels.names) + 1)
    for name in islice(dict.fromkeys(names), _MOST_SCORES):
        with suppress(InputError):
            if grouping.has_more_values(column := table.column(name), least - 1):
                found.append(column.numbers())
    return found


def grouped(name: str, predictions: Predictions, scores: list[Floats]) -> Grouped:
    if roles.is_model_output(name):
        raise IsOutput("an output of the model")
    if name == predictions.unit_column:
        raise LeftOut("the unit")
    table = predictions.table
    most = grouping.most_values("attribute", len(predictions.labels.names))
    numbers = None if ids.holds_codes(name) else table.stored_numbers(name)
    if numbers is None or len(np.unique(numbers[: grouping.GLANCE])) <= most:
        column = table.column(name)
        if not grouping.is_measurement(column, most):
            yield from _not_numbers(column, most, predictions, scores)
            return
        numbers = column.numbers(allow_missing=True)
    if ids.counts_rows(numbers, sampled=True):
        raise LeftOut("an id")
    if _decides_the_answer(numbers, predictions):
        raise IsOutput("a score: a threshold on it gives the predictions")
    edges = grouping.round_quantiles(numbers[~np.isnan(numbers)])

    def groups_of(own: Table) -> Grouping:
        return grouping.in_bins(name, own.column(name).numbers(allow_missing=True), edges)

    yield Candidate(name, Origin.TABLE, groups_of), grouping.in_bins(name, numbers, edges)


def _not_numbers(
    column: Column, most: int, predictions: Predictions, scores: list[Floats]
) -> Grouped:
    table, name = predictions.table, column.name
    if grouping.has_more_values(column, most) and table.find(*roles.FILE) != name:
        if times := grouping.times_in(column):
            yield _dated(name, times, predictions)
            return
        if selection.kind_of_words(Counter(column.counts)) == kinds.TEXT:
            yield from ((own, own.groups_of(table)) for own in words.candidates(name, table))
            return
    limit = min(max(len(table) // 4, most), grouping.MAX_ENVIRONMENTS - 1)
    if grouping.has_more_values(column, limit):
        raise LeftOut("an id, or too many different values")
    groups = grouping.of_values(column)
    if any(_are_bands(groups.values, score) for score in scores):
        raise IsOutput("an output of the model: its values are bands of the score")
    yield Candidate(name, Origin.TABLE, lambda own: grouping.of_values(own.column(name))), groups


def _dated(name: str, times: Times, predictions: Predictions) -> tuple[Candidate, Grouping]:
    """In periods, or before and after one date, whichever is clearest."""
    turns = times.starts(_MOST_TURNING_POINTS)[1:]
    options = [*turns[:, None], times.starts(grouping.FEW_NUMBERS)[1:]]

    def clarity(at: int) -> chance.Evidence:
        values = grouping.in_periods(name, times, options[at]).with_missing().values
        return chance.evidence(*chance.tallies(values, predictions))

    edges = options[min(range(len(options)), key=clarity)]

    def groups_of(table: Table) -> Grouping:
        return grouping.in_periods(name, Times.of(table.column(name), times.form), edges)

    found = Candidate(name, Origin.DATES, groups_of, tries=len(options))
    return found, grouping.in_periods(name, times, edges)


def _decides_the_answer(numbers: Floats, predictions: Predictions) -> bool:
    if len(predictions.labels.names) != 2:
        return False
    first, second = (numbers[predictions.answers.codes == code] for code in (0, 1))
    if min(len(first), len(second)) < 10:
        return False
    return bool(first.max() <= second.min() or second.max() <= first.min())


def _are_bands(values: Categories, score: Floats) -> bool:
    """Whether each value has a range of the score to itself, and the ranges touch.

    A shortcut that the model follows blindly also parts the scores, but leaves a gap between them.
    """
    is_known = values.codes != MISSING
    codes, score = values.codes[is_known], score[is_known]
    lows, highs = np.full(len(values.names), np.inf), np.full(len(values.names), -np.inf)
    np.minimum.at(lows, codes, score)
    np.maximum.at(highs, codes, score)
    order = lows.argsort()
    gaps = lows[order][1:] - highs[order][:-1]
    if not gaps.size or (gaps <= 0).any():
        return False
    steps = np.unique(score)
    within = np.diff(steps)[~np.isin(steps[:-1], highs)]
    return bool(gaps.max() <= 1.001 * within.max(initial=0))
