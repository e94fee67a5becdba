"""Whether a column only tells its rows apart. What training leaves out is part of a run's id."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from irm_core.tables.cells import header_key, words_of
from irm_core.tables.table import Column

FEW_VALUES = 20
"""Up to this many are codes, whatever their column is called."""
FIRST_UNNAMED = "column 1"
_ID_NAME = re.compile(r"(^|_)(id|uuid|guid)$|^id_|^(index|row|unnamed:?_0|column_1)$")
_CAMEL_ID = re.compile(r"[a-z](Id|ID)$")
_KEY_WORDS = {"id", "ids", "idx", "index", "indices", "uid", "uuid"}
_POSITION_WORDS = {"index", "indices", "idx", "row"}


def is_id(column: Column) -> bool:
    return _is_id_name(column.name) and len(column.counts) > min(FEW_VALUES, len(column.cells) - 1)


def may_be_key(name: str) -> bool:
    """Whether it is worth trying to join two tables by it."""
    return not _KEY_WORDS.isdisjoint(words_of(name))


def may_be_positions(name: str) -> bool:
    return name == FIRST_UNNAMED or not _POSITION_WORDS.isdisjoint(words_of(name))


def holds_codes(name: str) -> bool:
    """Whether its numbers are names, as those of site_idx are, and so are never put in bins."""
    return _is_id_name(name) or may_be_key(name)


def counts_rows(numbers: NDArray[np.float64], *, sampled: bool = False) -> bool:
    """Whole numbers in a row, in any order. If the rows are `sampled`, a tenth is enough."""
    count, span = len(numbers), np.ptp(numbers)
    if sampled:
        is_dense = count - 1 <= span < 10 * count and not (numbers % 1).any()
    else:
        is_dense = count > FEW_VALUES and span == count - 1
    return bool(is_dense) and len(np.unique(numbers // 1)) == count


def are_mostly_different(counts: Counter[str]) -> bool:
    return len(counts) > max(FEW_VALUES, counts.total() / 2)


def _is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(header_key(name)) or _CAMEL_ID.search(name))
