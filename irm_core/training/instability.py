"""Which columns' link to the label differs between environments.

This is the generalised covariance measure (Shah and Peters, 2020). What the columns leave
unexplained of the label, and of the environment, must be unrelated at every value of a column.
Shifts in the columns' values, or in the base rate, do not count.
"""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from scipy.stats import chi2
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from irm_core.common.lazy import Floats
from irm_core.training.pooled import Pooled

LEVEL = 0.05
MOST_ROWS, MOST_REMOVED = 20_000, 10
# Only the commonest are told apart. The test has a term for each environment and value.
MOST_LABELS, MOST_ENVIRONMENTS, MOST_VALUES = 5, 12, 5
_FOLDS, _MOST_INPUTS = 3, 20
_LEAST_ROWS = 10
# Where base rates differ and the label is fitted poorly, the plain test errs twice too often.
_SAFETY = 2

Spans = Mapping[str, range]
"""Each column's places among the inputs."""


def p_values(rows: Pooled, columns: Spans) -> dict[str, float]:
    """For each column that can be tested, corrected for their number. Under LEVEL it is unstable.

    A strong shortcut spills into the true causes, so the clearest column is removed, and the rest
    are tested again.
    """
    rows, found = rows.at_most(MOST_ROWS), dict[str, float]()
    left = {name: span for name, span in columns.items() if np.ptp(rows.inputs[:, span], 0).any()}
    if not left:
        return {}
    # A rough fit serves, and these are too small to share out.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        inputs, left = _compact(rows.inputs, left)
        while left and (logs := _log_p_values(rows._replace(inputs=inputs), left)):
            clearest = min(logs, key=logs.__getitem__)
            if np.exp(logs[clearest]) >= LEVEL or len(found) == MOST_REMOVED:
                return found | {name: float(np.exp(own)) for name, own in logs.items()}
            found[clearest] = float(np.exp(logs[clearest]))
            inputs[:, left.pop(clearest)] = 0
    return found


def _compact(inputs: NDArray[Any], columns: Spans) -> tuple[Floats, dict[str, range]]:
    """Each column's commonest values, and a few summaries of all else, such as free text."""
    places, spans, shown = list[int](), {}, (inputs > 0).sum(axis=0)
    for name, span in columns.items():
        own = sorted(span, key=lambda place: -shown[place])[:_MOST_INPUTS]
        spans[name] = range(len(places), len(places) + len(own))
        places += own
    rest = np.delete(inputs, [place for span in columns.values() for place in span], axis=1)
    if min(rest.shape) > _MOST_INPUTS and np.ptp(rest, axis=0).any():
        rest = PCA(_MOST_INPUTS, svd_solver="randomized", random_state=0).fit_transform(rest)
    return StandardScaler().fit_transform(np.hstack([inputs[:, places], rest]).astype(float)), spans


def _log_p_values(rows: Pooled, columns: Spans) -> dict[str, float]:
    """Each label is set against the commonest, since then a new base rate is only an intercept."""
    commonest, *others = np.argsort(-np.bincount(rows.labels), kind="stable")[:MOST_LABELS]
    pairs = (np.flatnonzero(np.isin(rows.labels, (commonest, other))) for other in others)
    tests = [found for pair in pairs if (found := dict(_of_two_labels(rows.take(pair), columns)))]
    count = _SAFETY * sum(map(len, tests))
    return {
        name: min(min(test[name] for test in tests) + np.log(count), 0.0)
        for name in (columns if tests else ())
    }


def _of_two_labels(rows: Pooled, columns: Spans) -> Iterator[tuple[str, float]]:
    label = (rows.labels == rows.labels.max()).astype(np.int64)
    ranks = np.argsort(np.argsort(-np.bincount(rows.environments), kind="stable"))
    place = np.minimum(ranks[rows.environments], MOST_ENVIRONMENTS - 1)
    unit = np.unique(rows.units, return_inverse=True)[1]
    if not place.any() or np.bincount(label, minlength=2).min() < _LEAST_ROWS:
        return
    fold = np.random.RandomState(0).permutation(unit.max() + 1)[unit] % _FOLDS
    inputs, member = rows.inputs.astype(np.float64), np.eye(place.max() + 1)[place]

    graded = inputs[:, [len(np.unique(values)) > 2 for values in inputs.T]]
    curved = np.hstack([inputs, np.abs(graded), graded.clip(-3, 3) ** 2])
    hints = [_chances(_logistic, curved, place, fold), _chances(_boosted, inputs, place, fold)]
    surprise = member - _stacked(np.log(np.hstack(hints).clip(1e-4)), place)
    # Trees that saw the environment would learn the very differences that are looked for.
    guesses = [
        _chances(_logistic, np.hstack([inputs, member]), label, fold),
        _chances(_boosted, inputs, label, fold),
    ]
    logits = [logit(guess[:, 1:].clip(1e-4, 1 - 1e-4)) for guess in guesses]
    known = np.hstack([*logits, member, surprise])
    chance = _stacked(known, label)[:, 1]
    projection = np.linalg.pinv(known.T @ ((weight := chance * (1 - chance))[:, None] * known))

    for name, span in columns.items():
        values = inputs[:, span[:MOST_VALUES]]
        terms = (surprise[:, 1:, None] * values[:, None, :]).reshape(len(label), -1)
        terms -= known @ (projection @ (known.T @ (weight[:, None] * terms)))
        by_unit = np.zeros((unit.max() + 1, terms.shape[1]))
        np.add.at(by_unit, unit, (label - chance)[:, None] * terms)
        yield name, _log_p_of_zero_mean(by_unit)


def _log_p_of_zero_mean(terms: Floats) -> float:
    sizes, directions = np.linalg.eigh(terms.T @ terms)
    if not (kept := sizes > 1e-6 * max(sizes.max(), 1e-6)).any():
        return 0.0
    statistic = np.sum((terms.sum(axis=0) @ directions[:, kept]) ** 2 / sizes[kept])
    # Past the smallest float, the statistic alone tells which column is the clearest.
    return max(float(chi2.logsf(statistic, kept.sum())), -745 - statistic)


def _logistic() -> Any:
    return LogisticRegression(max_iter=200)


def _boosted() -> Any:
    return HistGradientBoostingClassifier(
        learning_rate=0.2, max_iter=40, max_depth=3, early_stopping=False, random_state=0
    )


def _stacked(guesses: Floats, answers: NDArray[Any]) -> Floats:
    return LogisticRegression(C=100, max_iter=200).fit(guesses, answers).predict_proba(guesses)


def _chances(make: Any, inputs: Floats, answers: NDArray[Any], fold: NDArray[Any]) -> Floats:
    """Of each answer, for each row, from a model that saw none of that person's rows."""
    found = np.zeros((len(answers), answers.max() + 1))
    for own in (fold == number for number in np.unique(fold)):
        if len(seen := np.unique(answers[~own])) < 2:
            found[np.ix_(own, seen)] = 1
        else:
            found[np.ix_(own, seen)] = (
                make().fit(inputs[~own], answers[~own]).predict_proba(inputs[own])
            )
    return found
