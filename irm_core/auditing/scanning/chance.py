"""How unlikely it is that errors fell on a column's groups by chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from irm_core.auditing import counting
from irm_core.auditing.reading import Predictions
from irm_core.common.lazy import Floats
from irm_core.scores.units import effects_between
from irm_core.tables import Categories


class Evidence(NamedTuple):
    """The clearest sorts first."""

    p_value: float
    tie_break: float
    """For p-values that are too small for a float."""
    is_throughout: bool
    """Whether a group that is hard for all labels shows more clearly than any one cell."""

    def among(self, tries: float) -> "Evidence":
        """With Bonferroni's correction, which may take it over 1."""
        return self._replace(p_value=self.p_value * tries)


def tallies(values: Categories, predictions: Predictions) -> tuple[Floats, Floats]:
    """The rows and the errors, as labels × groups, shrunk to what people's rows are worth."""
    labels, effects = predictions.labels, np.ones(len(values.names))
    if predictions.units is not None:
        coded = values.codes, labels.codes, predictions.units
        effects[: values.codes.max() + 1] = effects_between(*coded, predictions.correct)
    wrong = counting.cross_table(labels, values, ~predictions.correct)
    return counting.cross_table(labels, values) / effects, wrong / effects


def evidence(rows: Floats, wrong: Floats) -> Evidence:
    """Against "within each label, errors fall on the groups by chance"."""
    total = np.maximum(rows.sum(axis=1, keepdims=True), 1)
    rate = wrong.sum(axis=1, keepdims=True) / total
    variance = rows * rate * (1 - rate) * (total - rows) / np.maximum(total - 1, 1)
    return of_excess((wrong - rows * rate)[None], variance)


def of_excess(excess: Floats, variance: Floats) -> Evidence:
    """`excess` holds the errors beyond those expected, as explanations × labels × groups.

    Each cell is tested against the rest of its label, which finds a shortcut, and each group
    against the rest over all labels, which finds a group that is hard throughout (Cochran, Mantel
    and Haenszel). Bonferroni's correction covers all these tests.
    """
    by_cell = _least_likely(excess, variance)
    by_group = _least_likely(excess.sum(axis=1, keepdims=True), variance.sum(axis=0)[None])
    chance, tie_break = min(by_cell, by_group)
    return Evidence(2 * chance, tie_break, by_group < by_cell)


def unexplained(excess: Floats) -> Floats:
    """How far the errors lie outside the range that the explanations span."""
    return np.maximum(np.maximum(excess.min(axis=0), -excess.max(axis=0)), 0)


def _least_likely(excess: Floats, variance: Floats) -> tuple[float, float]:
    is_tested = variance > 0
    if not is_tested.any():
        return 1.0, 0.0
    # With two groups, one's excess is the other's lack, so that is one test.
    tests = sum(count - (count == 2) for count in is_tested.sum(axis=1).tolist())
    size, spread = unexplained(excess)[is_tested], variance[is_tested]
    # A Poisson count is as skewed as a count of errors with this variance can be. So unlike the
    # normal tail, its tail also serves for small cells and rare errors.
    tails = gammainc(spread + size, spread)
    return 2 * tests * float(tails.min()), -float((size**2 / spread).max())
