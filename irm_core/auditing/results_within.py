"""A table may hold several results: of splits, folds, seeds or models. They are never pooled."""

import dataclasses
from collections.abc import Collection

from irm_core.common import InputError, checks, plurals
from irm_core.datasets.images.arrangement import SPLIT_NAMES, TEST, VALIDATION
from irm_core.tables import Table, header_key, listed, roles, value_key

MAX_PARTS = 100


def test_rows(table: Table, used: Collection[object]) -> Table:
    """Those that its split marks for testing or, if there are none, for validation."""
    if not (name := table.find(*roles.SPLIT)) or name in used:
        return table
    cells = table.column(name).cells
    keys = {cell: value_key(cell) for cell in set(cells)}
    splits = {cell: SPLIT_NAMES.get(key) for cell, key in keys.items()}
    # 0 and 1 could be any two splits, and other names could be more test sets.
    if len(set(splits.values())) < 2 or None in splits.values() or {*keys.values()} == {"0", "1"}:
        return table
    wanted = TEST if TEST in splits.values() else VALIDATION
    rows = [row for row, cell in enumerate(cells) if splits[cell] == wanted]
    note = (
        f"Only the {plurals.count(len(rows), 'row')} whose {checks.shown(name)} is "
        f"{checks.shown(cells[rows[0]])} are audited, of {len(cells):,}. You can ask for a result "
        "for each split (--each COLUMN)."
    )
    return dataclasses.replace(table.take(rows), notes=(*table.notes, note))


def dividing(table: Table, used: Collection[object]) -> list[str]:
    """The other columns that part it into several results."""
    names = (name for name in table.names if header_key(name) in roles.NOT_TO_POOL)
    return [name for name in names if name not in used and len(table.column(name).counts) > 1]


def parts(table: Table, names: list[str]) -> dict[str, list[int]]:
    """The rows of each result. A later column shows in its name only if it divides it further."""
    found = {"": list(range(len(table)))}
    for name in names:
        values = table.column(name).categories()
        codes, divided = values.codes.tolist(), dict[tuple[int, int], list[int]]()
        for place, rows in enumerate(found.values()):
            for row in rows:
                divided.setdefault((place, codes[row]), []).append(row)
        if len(divided) > MAX_PARTS:
            raise InputError(
                f"{table.source} holds {len(divided):,} results by {listed(names)}, and at most "
                f"{MAX_PARTS} can be shown. If such a column describes the rows, and not the "
                "model that answered, rename it."
            )
        if name == names[0] or len(divided) > len(found):
            starts = [start and f"{start}, {name} " for start in found]
            found = {
                starts[at] + values.names[code]: divided[at, code] for at, code in sorted(divided)
            }
    return found
