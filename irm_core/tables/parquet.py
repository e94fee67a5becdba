"""Parquet files. A column is unpacked only when it is asked for."""

import contextlib
import dataclasses
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, parquet

from irm_core.common import InputError, checks
from irm_core.tables import layout
from irm_core.tables.limits import MAX_LIST_LENGTH
from irm_core.tables.table import Table

_FAULTS = (pa.ArrowException, OSError, UnicodeError)


def read(source: str, contents: bytes) -> Table:
    try:
        file = parquet.ParquetFile(pa.BufferReader(contents))
        first = next(file.iter_batches(1), None)
    except _FAULTS as error:
        raise InputError(f"{source} cannot be opened as a Parquet file ({error}).") from error
    if first is None:
        raise InputError(f"{source} is empty.")
    sample = _flat(pa.table(first))
    # A column's name, its field, and its place in that field's lists.
    columns: list[tuple[str, str, int | None]] = []
    for field, values in zip(sample.column_names, sample.columns, strict=True):
        if isinstance(items := values[0], pa.ListScalar) and items.is_valid:
            names = layout.item_names(field, len(items)) * (len(items) <= MAX_LIST_LENGTH)
            columns += [(name, field, at) for at, name in enumerate(names)]
        else:
            columns.append((field, field, None))

    def cells_of(place: int) -> list[str]:
        name, field, item = columns[place]
        try:
            values = _flat(file.read([field])).column(field)
            if item is not None:
                if len(compute.list_value_length(values).drop_null().unique()) > 1:
                    raise pa.ArrowInvalid("its lists differ in length")
                values = compute.list_element(values, item)
            return values.cast(pa.large_string()).fill_null("").to_pylist()
        except (*_FAULTS, KeyError) as error:
            raise InputError(
                f"{source}: column {checks.shown(name)} cannot be read as text ({error})."
            ) from error

    def array_of(place: int) -> NDArray[Any] | None:
        field = columns[place][1]
        with contextlib.suppress(*_FAULTS, KeyError):  # reading it as text names the fault
            kind = sample.column(field).type
            if pa.types.is_integer(kind) or pa.types.is_floating(kind):
                return _flat(file.read([field])).column(field).to_numpy()
        return None

    rows = range(file.metadata.num_rows)
    table = layout.of_columns(source, [name for name, _, _ in columns], rows, cells_of)
    return dataclasses.replace(table, array_of=array_of)


def _flat(table: pa.Table) -> pa.Table:
    """With a column such as meta.site for each field of a struct."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
