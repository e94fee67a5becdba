"""Predictions that are kept apart from their metadata, joined by a key or row by row."""

import contextlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from irm_core.auditing import columns
from irm_core.auditing.options import Options
from irm_core.common import InputError, checks
from irm_core.tables import Column, Table, header_key, ids, roles

Match = tuple[Sequence[int], str]
"""For each prediction its row of the metadata, and how that was found."""


def joined(table: Table, metadata: Table, options: Options) -> Table:
    """The columns of both. Of two with one name, that of the predictions is kept."""
    rows, how = _given(table, metadata, options.key) if options.key else _found(table, metadata)
    matched = metadata if rows == range(len(metadata)) else metadata.take(rows)
    _check_labels(table, matched, how, options)
    added = [place for place, name in enumerate(metadata.names) if not table.find(name)]

    def cells_of(place: int) -> list[str]:
        own = len(table.names)
        return table.cells_of(place) if place < own else matched.cells_of(added[place - own])

    names = (*table.names, *(metadata.names[place] for place in added))
    notes = (*table.notes, *metadata.notes, f"Joined to {metadata.source} {how}.")
    return Table(
        f"{table.source} with {metadata.source}", names, table.row_numbers, cells_of, notes
    )


def _given(table: Table, metadata: Table, key: str) -> Match:
    own, _, theirs = (key, "", "") if table.find(key) else key.partition("=")
    column = table.column(own)
    if theirs or metadata.find(own):
        return _by_key(column, metadata.column(theirs or own))
    if ids.may_be_positions(column.name):
        return _by_position(column, metadata)
    advice = f"Write the key as {column.name}=COLUMN to name one of them."
    raise metadata.no_column(checks.shown(own), advice)


def _found(table: Table, metadata: Table) -> Match:
    """Rows are matched by their order only if nothing else says how they belong together."""
    files = [own.find(*roles.FILE) for own in (table, metadata)]
    shared = [(n, n) for n in table.names if ids.may_be_key(n) and metadata.find(n)]
    pairs = [(own, theirs) for own, theirs in [*shared, files] if own and theirs]
    for own, theirs in pairs:
        if len(set(cells := metadata.column(theirs).cells)) == len(cells):
            return _by_key(table.column(own), metadata.column(theirs))
    rows, how = _by_place(table, metadata)
    for own, theirs in pairs:
        _check_ids(table.column(own), metadata.column(theirs), rows, how)
    return rows, how


def _by_place(table: Table, metadata: Table) -> Match:
    for name in sorted(filter(ids.may_be_positions, table.names), key=ids.FIRST_UNNAMED.__eq__):
        column = table.column(name)
        # Rows that merely count themselves, from 0 or from 1, say nothing.
        if column.is_mostly_numbers() and not _counts_itself(column):
            return _by_position(column, metadata)
    return _by_order(table, metadata)


def _check_ids(own: Column, theirs: Column, rows: Sequence[int], how: str) -> None:
    """Ids that repeat cannot join the rows, but they show whether those belong together."""
    if ids.may_be_positions(own.name):
        return
    for row, (cell, other) in enumerate(zip(own.cells, rows, strict=True)):
        if ids.key_of(cell) != ids.key_of(met := theirs.cells[other]):
            own.refuse(
                row,
                f"but joined {how}, it meets {checks.shown(met)} in {theirs.table.source}. The ids "
                "do not line up, and they repeat, so they cannot join the rows either. Name a "
                "column that says which row is which (--key COLUMN).",
            )


def _counts_itself(column: Column) -> bool:
    numbers = column.numbers()
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _keys(column: Column) -> list[str]:
    return list(map(ids.key_of, column.texts()))


def _by_key(own: Column, theirs: Column) -> Match:
    keys = _keys(theirs)
    row_of = {key: row for row, key in enumerate(keys)}
    if len(row_of) < len(keys):
        repeated = next(row for row, key in enumerate(keys) if row_of[key] != row)
        theirs.refuse(repeated, "and so does a later row. A key must name one row of the metadata.")
    rows = [row_of.get(key, -1) for key in _keys(own)]
    if lacking := rows.count(-1):
        own.refuse(
            rows.index(-1),
            f"which is not in column {checks.shown(theirs.name)} of {theirs.table.source}. "
            f"In all, {lacking:,} of {len(rows):,} rows have no match.",
        )
    names = dict.fromkeys(map(checks.shown, (own.name, theirs.name)))
    return rows, f"by column {' and its '.join(names)}"


def _by_position(column: Column, metadata: Table) -> Match:
    numbers = column.numbers()
    if (
        faulty := np.flatnonzero((numbers % 1 > 0) | (numbers < 0) | (numbers >= len(metadata)))
    ).size:
        column.refuse(
            int(faulty[0]),
            f"but the rows of {metadata.source} count from 0 to {len(metadata) - 1:,}. "
            "To match two columns, name both (--key OWN=THEIRS).",
        )
    how = f"by column {checks.shown(column.name)}, which counts its rows from 0"
    return numbers.astype(np.int64).tolist(), how


def _by_order(table: Table, metadata: Table) -> Match:
    if len(table) == len(metadata):
        return range(len(table)), "row by row"
    if name := metadata.find(*roles.SPLIT):
        splits = metadata.column(name).texts()
        fitting = [split for split, count in Counter(splits).items() if count == len(table)]
        if len(fitting) == 1:
            rows = [row for row, split in enumerate(splits) if split == fitting[0]]
            return rows, f"row by row, where {checks.shown(name)} is {checks.shown(fitting[0])}"
    header = f" The first row of {table.source} was taken as its header."
    raise InputError(
        f"{table.source} has {len(table):,} rows and {metadata.source} has {len(metadata):,}, so "
        f"they cannot be joined row by row.{header * (len(metadata) - len(table) == 1)} "
        "Name a column that says which row is which (--key COLUMN)."
    )


def _check_labels(table: Table, matched: Table, how: str, options: Options) -> None:
    """If both tables have the labels, they show whether the rows belong together."""
    names = [
        columns.find(own, "label", options) or columns.find(own, "label", Options())
        for own in (table, matched)
    ]
    if not (names[0] and names[1]):
        return
    if options.label is not None and header_key(names[0]) != header_key(names[1]):
        return  # another column was asked for, and it may be another target
    first = second = None
    with contextlib.suppress(InputError):  # the audit names a fault in the column that it uses
        first, second = table.column(names[0]).categories(), matched.column(names[1]).categories()
    if not (first and second):
        return
    # One table may have the classes' names and the other their numbers.
    usual = np.zeros(len(first.names), np.int64)
    usual[first.codes[::-1]] = second.codes[::-1]
    if (differing := np.flatnonzero(usual[first.codes] != second.codes)).size:
        table.column(names[0]).refuse(
            int(differing[0]),
            f"but joined {how}, it meets {checks.shown(second.names[second.codes[differing[0]]])} "
            f"in column {checks.shown(names[1])} of {matched.source}. The labels do not line up. "
            "Name a column that says which row is which (--key COLUMN).",
        )
