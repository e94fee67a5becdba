"""Splits that keep the rows of one person or case together."""

import numpy as np

from irm_core.common.lazy import Codes
from irm_core.datasets.images.arrangement import SPLITS, TEST, TRAIN, completed


def by_unit(
    units: Codes, labels: Codes, groups: Codes, given: list[str] | None, *, has_domains: bool
) -> list[str]:
    """Each row's split. The user's are kept, and any that they lack is dealt from training's.

    People are dealt within their domain in order of label, or within their cell. The labels of
    those in several domains have no say, since one of these may be held out.
    """
    splits = np.array(given or [TRAIN] * len(units), object)
    first = np.unique(units, return_index=True)[1]
    if has_domains:
        spans = np.bincount(units, groups != groups[first][units]) > 0
        strata, ranks = (
            np.where(spans, -1, groups[first]),
            np.where(spans, groups[first], labels[first]),
        )
    else:
        strata = ranks = groups[first] * (labels.max() + 1) + labels[first]
    is_free = np.bincount(units, splits != TRAIN) == 0
    dealt = np.full(len(first), TRAIN, object)
    # RandomState, unlike a Generator, is the same in every version.
    order = np.random.RandomState(0).permutation(len(first))
    order = order[ranks[order].argsort(kind="stable")]
    for stratum in np.unique(strata):
        present = set(splits[strata[units] == stratum] if has_domains else splits)
        people = order[(strata[order] == stratum) & is_free[order]].tolist()
        for split, own in completed({TRAIN: people}, set(SPLITS) - present).items():
            dealt[own] = split
    return np.where(is_free[units], dealt[units], splits).tolist()


def straddling_note(units: Codes, splits: list[str]) -> str:
    trained, tested = (set(units[np.array(splits) == split].tolist()) for split in (TRAIN, TEST))
    return (
        f"Your split is kept, though it has {len(trained & tested):,} of them both in training "
        "and in testing, where a model can score by recognising them."
    ) * bool(trained & tested)
