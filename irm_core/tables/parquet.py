"""Parquet files. A column is unpacked only when it is asked for."""

import contextlib
import dataclasses
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, parquet

from irm_core.common import InputError, checks
from irm_core.tables import layout
from irm_core.tables.limits import MAX_LIST_LENGTH
from irm_core.tables.table import Table

_FAULTS = (pa.ArrowException, OSError, UnicodeError, KeyError)
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read(source: str, contents: bytes, expected: Collection[str]) -> Table:
    """The index that pandas stored is a column if it has a name, or if it is expected."""
    try:
        file = _opened(source, contents)
        first = next(file.iter_batches(1), None)
    except _FAULTS as error:
        raise InputError(f"{source} cannot be opened as a Parquet file ({error}).") from error
    if first is None:
        raise InputError(f"{source} is empty.")
    sample, ranges = _flat(pa.table(first)), _named_ranges(file)
    # A column's name, its field, and its place in that field's lists.
    columns: list[tuple[str, str, int | None]] = []
    unfit = []
    for field, values in zip(sample.column_names, sample.columns, strict=True):
        if isinstance(items := values[0], pa.ListScalar) and items.is_valid:
            if 0 < len(items) <= MAX_LIST_LENGTH:
                names = layout.item_names(field, len(items))
                columns += [(name, field, at) for at, name in enumerate(names)]
            else:
                unfit.append(field)
        elif field in expected or not _UNNAMED_INDEX.fullmatch(field):
            columns.append((field, field, None))
    columns += [(name, name, None) for name in ranges]

    @lru_cache(maxsize=2)  # a list is asked for once for each item
    def unpacked(field: str, is_list: bool) -> pa.ChunkedArray:
        if field in ranges:
            return pa.chunked_array([np.array(ranges[field])])
        # Arrow cannot read nested dictionaries from several groups at once.
        groups = [file.read_row_group(at, [field]) for at in range(file.num_row_groups)]
        values = _flat(pa.concat_tables(groups)).column(field)
        if is_list and len(compute.list_value_length(values).drop_null().unique()) > 1:
            raise pa.ArrowInvalid("its lists differ in length")
        return values

    def values_of(place: int) -> pa.ChunkedArray:
        _, field, item = columns[place]
        values = unpacked(field, item is not None)
        return values if item is None else compute.list_element(values, item)

    def cells_of(place: int) -> list[str]:
        column = f"{source}: column {checks.shown(columns[place][0])}"
        try:
            values = values_of(place)
            layout.check_bytes(f"{column}, once unpacked,", sum(map(_text_size, values.chunks)))
            return values.cast(pa.large_string()).fill_null("").to_pylist()
        except _FAULTS as error:
            raise InputError(f"{column} cannot be read as text ({error}).") from error

    def array_of(place: int) -> NDArray[Any] | None:
        with contextlib.suppress(*_FAULTS):  # reading it as text names the fault
            values = values_of(place)
            if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
                return values.to_numpy()
        return None

    rows, notes = range(file.metadata.num_rows), layout.left_out(source, unfit)
    table = layout.of_columns(source, [name for name, _, _ in columns], rows, cells_of, notes)
    return dataclasses.replace(table, array_of=array_of)


def _opened(source: str, contents: bytes) -> parquet.ParquetFile:
    """Its footer tells its size. Text stays a dictionary, so that its size can be told too."""
    footer = parquet.read_metadata(pa.BufferReader(contents))
    layout.check_size(source, footer.num_rows, footer.num_columns)
    groups = map(footer.row_group, range(footer.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(footer.num_columns)]
    layout.check_bytes(f"{source}, once unpacked,", sum(c.total_uncompressed_size for c in chunks))
    layout.check_size(source, cells=sum(chunk.num_values for chunk in chunks))
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    # Arrow cannot make a dictionary of these.
    texts -= {chunk.path_in_schema for chunk in chunks if "DELTA" in str(chunk.encodings)}
    return parquet.ParquetFile(pa.BufferReader(contents), metadata=footer, read_dictionary=texts)


def _text_size(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return compute.sum(compute.binary_length(values.dictionary).take(values.indices)).as_py() or 0


def _named_ranges(file: parquet.ParquetFile) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers as its ends alone."""
    schema = file.schema_arrow
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    named = (own for own in indexes if isinstance(own, dict) and own["name"] is not None)
    ranges = {str(own["name"]): range(own["start"], own["stop"], own["step"]) for own in named}
    rows = file.metadata.num_rows  # other tools filter the rows and keep the description
    return {n: own for n, own in ranges.items() if len(own) == rows and n not in schema.names}


def _flat(table: pa.Table) -> pa.Table:
    """With a column such as meta.site for each field of a struct."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
