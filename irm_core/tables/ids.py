"""Whether a column only tells its rows apart. What training leaves out is part of a run's id."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from irm_core.tables.cells import plain_number, tidy, words_of
from irm_core.tables.table import Column

FEW_VALUES = 20
"""Up to this many are codes, whatever their column is called."""
FIRST_UNNAMED = "column 1"
PANDAS_INDEX = "__index_level_0__"
_ROW_NAME = re.compile(r"^(id|index|row|unnamed:?_0|column_1|_index_level_0_)$|(^|_)(uuid|guid)$")
_CODE_NAME = re.compile(r".+_(id|nbr|no)|id_.+")
_KEY_WORDS = {"id", "ids", "idx", "index", "indices", "uid", "uuid"}
_POSITION_WORDS = {"index", "indices", "idx", "row"}


def is_id(column: Column) -> bool:
    """A column such as ward_id, whose values come again and again, holds codes instead."""
    if _ROW_NAME.search(_key(column.name)):
        return len(column.counts) > min(FEW_VALUES, len(column.cells) - 1)
    if not has_code_name(column.name):
        return False
    return len(column.counts) == len(column.cells) or are_mostly_different(Counter(column.counts))


def has_id_name(name: str) -> bool:
    return bool(_ROW_NAME.search(_key(name))) or has_code_name(name)


def has_code_name(name: str) -> bool:
    return bool(_CODE_NAME.fullmatch(_key(name)))


def may_be_key(name: str) -> bool:
    """Whether it is worth trying to join two tables by it."""
    return has_code_name(name) or not _KEY_WORDS.isdisjoint(words_of(name))


def may_be_positions(name: str) -> bool:
    return name == FIRST_UNNAMED or not _POSITION_WORDS.isdisjoint(words_of(name))


def holds_codes(name: str) -> bool:
    """Whether its numbers are names, as those of site_idx are, and so are never put in bins."""
    return has_id_name(name) or may_be_key(name)


def key_of(text: str) -> str:
    """A whole number is the same id as 7, 7.0 or 007."""
    if (text := tidy(text)).isdecimal():
        return text.lstrip("0") or "0"
    return (text.endswith((".0", ",0")) and plain_number(text)) or text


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


def _key(name: str) -> str:
    return "_".join(words_of(name))
