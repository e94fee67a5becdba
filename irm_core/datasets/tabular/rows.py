"""A table's rows as they were read: numbers, words, and the columns that are no features."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.datasets.labelling import Labelling, Reading, read_labelling
from irm_core.datasets.tabular import dates
from irm_core.tables import Column, Table, header_key, ids, roles, value_key

Indices = NDArray[np.int64]

AN_ID = "left out, because it looks like an id"

_VALUES_AT_ONCE = 2_000_000
_FORMATTED_NUMBER = re.compile(r"[$€£¥+(-]{0,2} ?\d[\d ,.'’\u00a0\u202f]*[$€£¥)]?")


@dataclass(frozen=True, eq=False)
class Rows:
    source: str
    labelling: Labelling
    numbers: NDArray[Any]
    """A row for each example, with NaN where a value is missing. Or images, from arrays."""
    number_names: tuple[str, ...] = ()
    """Empty for arrays whose columns have no names."""
    date_formats: dict[str, str] = field(default_factory=dict)
    """Of the columns that became numbers of days."""
    words: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """What each column is that is no feature."""
    order: tuple[str, ...] = ()
    arrays_hash: str = ""
    """If it came from arrays, which are filed under their contents."""

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def fingerprint(self) -> str:
        """Of the values as they were understood, so the way in which a file is saved has no say."""
        labelling = self.labelling
        names = labelling.labels.names, labelling.groups.names, self.number_names, self.date_formats
        found = hashlib.sha256(ascii((names, labelling.splits, self.words)).encode())
        for codes in (labelling.labels.codes, labelling.groups.codes):
            found.update(np.ascontiguousarray(codes, np.int64).data)
        found.update(self.arrays_hash.encode() or np.ascontiguousarray(self.numbers).data)
        return found.hexdigest()[:16]


def rows_of(table: Table, reading: Reading) -> Rows:
    dropped = [table.column(name).name for name in reading.drop or ()]
    table, labelling = read_labelling(table, reading, roles.OF_FEATURES)
    left_out = dict.fromkeys(dropped, "left out, as you asked")
    left_out |= {name: f"the {role}" for role, name in labelling.columns.items()}
    numbers, formats, words = {}, {}, {}
    order = tuple(dict.fromkeys(table.column(name).name for name in table.names))
    for name in (name for name in order if name not in left_out):
        column = table.column(name)
        if header_key(name) in roles.NO_FEATURES:
            left_out[name] = "left out, because of its name. Rename it if it is a feature"
        elif ids.is_id(column):
            left_out[name] = AN_ID
        elif column.is_mostly_numbers():
            values = numbers_of(column)
            if ids.counts_rows(values):
                left_out[name] = AN_ID
            else:
                numbers[name] = values
        elif column.missing().all():
            left_out[name] = "left out, because it is empty"
        elif form := dates.format_of(column):
            numbers[name], formats[name] = dates.days(column, form), form
        else:
            words[name] = words_of(column)
            _check_for_formatted_numbers(column, words[name])
    matrix = stacked(list(numbers.values()), len(table))
    return Rows(table.source, labelling, matrix, tuple(numbers), formats, words, left_out, order)


def in_parts(rows: Indices, width: int) -> Iterator[tuple[int, Indices]]:
    """Rows of this many values, so few at a time that copies stay small. Each with its start."""
    size = max(1, _VALUES_AT_ONCE // max(width, 1))
    return ((start, rows[start : start + size]) for start in range(0, len(rows), size))


def stacked(columns: Sequence[NDArray[np.float64]], rows: int) -> NDArray[np.float64]:
    return np.column_stack(columns) if columns else np.empty((rows, 0))


def numbers_of(column: Column) -> NDArray[np.float64]:
    values = column.numbers(allow_missing=True) + 0.0  # which turns -0.0 into 0.0
    if (huge := np.abs(values) > 1e30).any():
        column.refuse(int(huge.argmax()), "which is too large. If it means no value, empty it.")
    return values


def words_of(column: Column) -> list[str]:
    """Each value in one spelling, and empty where there is none."""
    texts = column.texts_or_empty()
    keys = {text: value_key(text.rstrip(".,;") or text) for text in set(texts)}
    return [keys[text] for text in texts]


def _check_for_formatted_numbers(column: Column, words: Sequence[str]) -> None:
    """As words, amounts such as $1,250.50 would quietly lose their meaning."""
    values = set(words[:1000]) - {""}
    formatted = [value for value in values if _FORMATTED_NUMBER.fullmatch(value)]
    if len(values) > ids.FEW_VALUES and len(formatted) > 0.9 * len(values):
        try:
            column.numbers(allow_missing=True)
        except InputError as error:
            raise InputError(
                f"{error} Write plain numbers, with no currency or thousands marks, or leave the "
                f"column out (--drop {checks.shown(column.name)})."
            ) from error
