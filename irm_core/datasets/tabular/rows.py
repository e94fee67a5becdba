"""A table's rows as they were read: numbers, words, and the columns that are no features."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.datasets.labelling import Labelling, Reading, read_labelling
from irm_core.datasets.tabular import dates, kinds, quantities
from irm_core.datasets.tabular.quantities import Notation
from irm_core.tables import Column, Table, header_key, ids, listed, roles

Indices = NDArray[np.int64]

AN_ID = "left out, because it looks like an id"
_AS_ASKED = "left out, as you asked"

_VALUES_AT_ONCE = 2_000_000


class Block(NamedTuple):
    """Numbers from Python, which are not read cell by cell. They may be images."""

    numbers: NDArray[Any]
    names: tuple[str, ...]
    """Empty if the columns have no names."""
    key: str
    """The hash under which they are filed."""


@dataclass(eq=False)
class Rows:
    source: str
    labelling: Labelling
    numbers: NDArray[Any] = field(init=False)
    """A row for each example, with NaN where a value is missing. Or images, from arrays."""
    number_names: tuple[str, ...] = ()
    """Empty for arrays whose columns have no names."""
    date_formats: dict[str, str] = field(default_factory=dict)
    """Of the columns that became numbers of days."""
    notations: dict[str, Notation] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """What each column is that is no feature."""
    types: dict[str, str] = field(default_factory=dict)
    """Those that the user gave."""
    order: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    arrays_hash: str = ""

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def titles(self) -> Sequence[str]:
        """Of the columns of numbers. Without names they go by their places. Images have none."""
        return self.number_names or _places(self.numbers)

    @cached_property
    def fingerprint(self) -> str:
        """Of the values as they were understood, so the way in which a file is saved has no say."""
        labelling = self.labelling
        names = labelling.labels.names, labelling.groups.names, self.number_names, self.date_formats
        found = hashlib.sha256(ascii((names, labelling.splits, self.words)).encode())
        units = [labelling.units.codes] if labelling.units else []
        for codes in (labelling.labels.codes, labelling.groups.codes, *units):
            found.update(np.ascontiguousarray(codes, np.int64).data)
        found.update(self.arrays_hash.encode() or np.ascontiguousarray(self.numbers).data)
        return found.hexdigest()[:16]


def rows_of(table: Table, reading: Reading, block: Block | None = None) -> Rows:
    left_out = {table.column(name).name: _AS_ASKED for name in reading.drop or ()}
    types = _given_types(table, reading, block)
    table, labelling = read_labelling(
        table, reading, roles.OF_FEATURES, numbers=block.numbers if block else None
    )
    if types.get(labelling.columns["label"]) != kinds.CODE:
        kinds.check_classes(labelling, table.source)
    left_out |= {name: f"the {role}" for role, name in labelling.columns.items()}
    order = tuple(dict.fromkeys(filter(None, map(table.find, table.names))))
    rows = Rows(
        table.source, labelling.split_by_unit(), left_out=left_out, types=types, order=order
    )
    read = {name: _read(table.column(name), rows) for name in order if name not in left_out}
    numbers = {name: values for name, values in read.items() if values is not None}
    rows.numbers, rows.number_names = stacked(list(numbers.values()), len(table)), tuple(numbers)
    if block:
        rows.numbers = np.hstack([rows.numbers, block.numbers]) if numbers else block.numbers
        rows.number_names += block.names
        rows.order, rows.arrays_hash = (*block.names, *order), block.key
    codes = [name for name in rows.words if ids.has_code_name(name) and name not in types]
    if codes and not reading.unit:
        rows.notes += (
            f"Read as codes, since their values repeat: {listed(codes)}. If rows with one value "
            "are of one person or case, name that column as the unit (--unit COLUMN).",
        )
    return rows


def _given_types(table: Table, reading: Reading, block: Block | None) -> dict[str, str]:
    types, in_block = {}, {*(block.names or _places(block.numbers))} if block else set()
    for entry in reading.types or ():
        name, _, kind = entry.rpartition("=")
        if name in in_block and kind != kinds.NUMBER:
            raise InputError(
                f"Column {checks.shown(name)} of these arrays can only be a number. Turn it into "
                "words before calling from_arrays."
            )
        types[name if name in in_block else table.column(name).name] = kind
    return types


def _read(column: Column, rows: Rows) -> NDArray[np.float64] | None:
    """Its numbers, if it gives any. All else about it is entered in `rows`."""
    name, given = column.name, rows.types.get(column.name)
    if header_key(name) in roles.NO_FEATURES and not given:
        rows.left_out[name] = "left out, because of its name. Give it a type if it is a feature"
        return None
    try:
        kind = given or kinds.guess(column)
        if kind == kinds.DATE:
            return _days(column, rows)
        if kind == kinds.NUMBER:
            values, notation = quantities.read(column)
            if np.isnan(values).all():
                kind = kinds.EMPTY
            elif not given and ids.counts_rows(values):
                kind = kinds.ID
            else:
                rows.notations |= {name: notation} if any(notation) else {}
                return values
    except InputError as error:
        if given or not kinds.have_letters(column):
            raise InputError(
                f"{error} You can also give the column another type, such as code, or leave it "
                f"out (--types {checks.shown(f'{name}=code')} or --drop {checks.shown(name)})."
            ) from error
        kind = kinds.CODE
    if kind == kinds.ID:
        rows.left_out[name] = _AS_ASKED if given else AN_ID
    elif kind == kinds.EMPTY:
        rows.left_out[name] = "left out, because it is empty"
    else:
        rows.words[name] = kinds.in_one_case(kinds.words_of(column))
    return None


def _days(column: Column, rows: Rows) -> NDArray[np.float64]:
    form = rows.date_formats[column.name] = dates.format_of(column) or dates.ISO
    dates.check_centuries(column)
    if found := dates.placeholders(column):
        rows.notes += (f"Column {checks.shown(column.name)}: read {listed(found)} as no date.",)
    return dates.days(column, form)


def _places(numbers: NDArray[Any]) -> list[str]:
    return list(map(str, range(numbers.shape[1]))) if numbers.ndim == 2 else []


def in_parts(rows: Indices, width: int) -> Iterator[tuple[int, Indices]]:
    """Rows of this many values, so few at a time that copies stay small. Each with its start."""
    size = max(1, _VALUES_AT_ONCE // max(width, 1))
    return ((start, rows[start : start + size]) for start in range(0, len(rows), size))


def stacked(columns: Sequence[NDArray[np.float64]], rows: int) -> NDArray[np.float64]:
    return np.column_stack(columns) if columns else np.empty((rows, 0))
