"""Rows of one person tend to be right or wrong together, and so tell less than separate rows do."""

import numpy as np
from numpy.typing import NDArray

from irm_core.common.lazy import Codes

# Few people say little about how alike one's rows are, so this many more are taken as all alike.
_DOUBT = 4


def design_effects(cells: Codes, units: Codes, right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each cell's code, how many of its rows tell as much as one independent row.

    It is Kish's 1 + ρ·(m − 1), where m counts a person's rows in every cell. That also covers the
    figures that add cells up.
    """
    rows = np.bincount(cells)
    others = np.bincount(cells, np.bincount(units)[units] - 1) / np.maximum(rows, 1)
    return np.clip(1 + _likeness(cells, units, right) * others, 1, np.maximum(rows, 1))


def effects_between(
    groups: Codes, labels: Codes, units: Codes, right: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The same for each group, when it is only compared with the other rows.

    A person whose rows are spread over the groups like anyone's makes that no less sure.
    """
    width, rows, own = int(groups.max()) + 1, np.bincount(groups), np.bincount(units)
    block, share = np.unique(units * width + groups, return_inverse=True)[1], rows / len(groups)
    # Σ (a person's rows in the group − their fair share)², and what it is for separate rows.
    uneven = np.bincount(groups, np.bincount(block)[block] - 2 * share[groups] * own[units])
    ratio = (uneven + share**2 * (own**2).sum()) / np.maximum(rows * (1 - share), 1e-9)
    return 1 + _likeness(labels * width + groups, units, right) * np.maximum(ratio - 1, 0)


def _likeness(cells: Codes, units: Codes, right: NDArray[np.bool_]) -> float:
    """ρ: how much less often two rows of a cell differ if they are of one person."""
    width = int(cells.max()) + 1
    keys, block = np.unique(units * width + cells, return_inverse=True)
    rows, good = np.bincount(block), np.bincount(block, right)
    rest = np.bincount(cells)[keys % width] - rows
    rest_good = np.bincount(cells, right)[keys % width] - good
    share = rest_good / np.maximum(rest, 1)
    # Each person's differing pairs: those seen, and those expected if rows were unrelated.
    seen = 2 * good * (rows - good) * (rest > 0)
    expected = (rows - 1) * (good * (1 - share) + (rows - good) * share) * (rest > 0)
    if not expected.any():
        return 1.0
    people = expected.sum() ** 2 / (expected**2).sum()
    return float(1 - min(seen.sum() / expected.sum(), 1) * people / (people + _DOUBT))
