"""Finding the header among titles and notes, and gathering the rows below it."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from irm_core.common import InputError, checks
from irm_core.tables.cells import header_key, missing_among, plain_number, tidy, to_float
from irm_core.tables.limits import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_LIST_LENGTH,
    MAX_MEGABYTES,
    MAX_ROWS,
)
from irm_core.tables.table import Table, listed

Row = list[str]

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
_BATCH_ROWS = 100
_CUT = "Leave out the columns that are not needed, or take a sample of the rows."
FILE_NAME = re.compile(r".+\.(jpe?g|png|bmp|gif|tiff?|webp)", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the caller of `read_table` knows about the file."""

    expected: Collection[str]
    unnamed: Sequence[str]
    sheet: str | None
    encoding: str | None


@dataclass(frozen=True)
class Header:
    names: Row
    rows_taken: int
    """How many rows come before the data."""
    known: int
    """How many of the names were expected."""
    fitting: int
    """How many of the first rows have the usual number of cells, if that is more than one."""
    is_missing: bool = False
    """Whether the file has none, so that the names are the columns' positions."""


def find_header(head: Sequence[Row], hints: Hints) -> Header:
    """The row with the most expected names, or else the first that is as wide as the data."""
    widths = [used_width(row) for row in head]
    common = Counter(width for width in widths if width).most_common()
    if not common:
        return Header([], 0, 0, 0)
    width, count = max(common, key=lambda entry: (entry[1], entry[0]))
    fitting = count if width > 1 else 0
    full = (row for row in range(len(head)) if _filled(head[row]) >= max(width - 1, 2))
    wide = (row for row in full if widths[row] >= width or _has_row_names(head, row))
    place = next(wide, widths.index(width))
    keys, unnamed = set(map(header_key, hints.expected)), hints.unnamed
    known = [_known(head, row, keys, place) for row in range(len(head))]
    is_named = known[place] >= min(2, width) or any(known[place + 1 :])
    if len(unnamed) == width and not is_named and _is_data(head[place], head[place + 1 :]):
        return Header(list(unnamed), place, 0, fitting)
    # A position or a single letter may be asked for, and be a value too.
    words = {key for key in keys if len(key) > 1 and not key.isdecimal()}
    if width > 1 and _lacks_header(head, place, words):
        return Header([str(at + 1) for at in range(width)], place, 0, fitting, is_missing=True)
    if any(known):
        # "Label,my model" above the table has a known name too, but is narrower.
        place = max(range(len(head)), key=lambda row: (known[row], widths[row] >= width - 1))
    names = ["", *head[place]] if _has_row_names(head, place) else head[place]
    return Header(names, place + 1, known[place], fitting)


def _known(head: Sequence[Row], row: int, keys: set[str], first_wide: int) -> int:
    """How many expected names a row has. Values such as Y, a or target only look like them."""
    found = keys.intersection(map(header_key, set(head[row][:MAX_COLUMNS])))
    if found and row > first_wide:
        is_doubtful = len(found) < 3 and _is_data(head[row], head[first_wide + 1 :])
        if is_doubtful or all(len(key) == 1 for key in found):
            return 0
    return len(found)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has a number, a file's name, or a value that comes again in its column."""
    others = [other for other in below if other != row or len(row) == 1]  # not a repeated header
    return any(
        plain_number(tidy(cell))
        or FILE_NAME.fullmatch(cell)
        or any(other[place : place + 1] == [cell] for other in others if other is not row)
        for place, cell in enumerate(row[:MAX_COLUMNS])
        if cell.strip()
    )


def _lacks_header(head: Sequence[Row], first: int, keys: set[str]) -> bool:
    """Whether the first wide row is like those below it. In doubt, it is the header."""
    row = head[first][:MAX_COLUMNS]
    below = [other for other in head[first + 1 :] if len(other) >= len(row) and other != row]
    if not below or any(_filled(above) > 1 for above in head[:first]):
        return False
    numbers: list[float] = []
    repeats: dict[bool, list[bool]] = {True: [], False: []}  # of numbers, and of words
    for cell, column in zip(map(tidy, row), zip(*below, strict=False), strict=False):
        values = set(map(tidy, column))
        missing = missing_among(values | {cell})
        if is_number := _is_number(cell):
            numbers.append(to_float(cell))
        elif cell in missing:
            continue
        elif all(map(_is_number, values - missing)):
            return False
        repeats[is_number].append(cell in values)
    if words := repeats[False]:
        is_data = 2 * sum(words) + bool(numbers) > len(words)  # a number settles a tie
    else:
        # Numbers can be names, as years are and as pandas counts its columns. A label comes again.
        is_data = any(repeats[True]) and any(b - a != 1 for a, b in pairwise(numbers))
    return is_data and not any(_known(head, at, keys, first) for at in range(len(head)))


def _is_number(text: str) -> bool:
    return not math.isnan(to_float(text))


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def used_width(row: Row) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _has_row_names(head: Sequence[Row], place: int) -> bool:
    """R and CelebA leave the column of row names out of the header."""
    below = [row for row in head[place + 1 :] if _filled(row)]
    one_wider = all(used_width(row) == len(head[place]) + 1 for row in below)
    # Unquoted decimal commas widen rows too, but then the first cells are not all different.
    distinct = len({row[0] for row in below}) == len(below)
    return len(below) > 1 and one_wider and distinct and below[0] is head[place + 1]


def gather(
    source: str, header: Header, rows: Iterable[tuple[int, Row]], notes: Sequence[str] = ()
) -> Table:
    """The table of the numbered rows below the header, without empty ones and repeated headers."""
    width = len(header.names)
    if not width:
        raise InputError(f"{source} is empty.")
    check_size(source, columns=width)
    # Cells are kept joined: a string object for each would take twenty times the memory.
    pieces: list[list[str]] = [[] for _ in range(width)]
    numbers = array("q")
    batch: list[Row] = []

    def store_batch() -> None:
        for piece, column in zip(pieces, zip(*batch, strict=True), strict=False):
            piece.append("\0".join(column))
        batch.clear()
        check_size(source, len(numbers), width)

    skipped = [["```"]] if header.is_missing else [["```"], header.names]
    doubtful = {"", header.names[-1].strip(), "```"}
    for number, row in rows:
        if len(row) == width and row[-1].strip() not in doubtful:  # nearly every row
            batch.append(row)
        elif "".join(row).strip() and row not in skipped:
            batch.append(_fitted(source, number, row, width))
        else:
            continue
        numbers.append(number)
        if len(batch) == _BATCH_ROWS:
            store_batch()
    store_batch()
    if not numbers:
        first = checks.shown(", ".join(header.names))
        raise InputError(f"{source} has no rows below its header, {first}.")
    if header.is_missing:
        note = f"{source} seems to have no header, so its columns are called 1 to {width}."
        notes = [*notes, note]
    return of_columns(
        source, header.names, numbers, lambda at: "\0".join(pieces[at]).split("\0"), notes
    )


def of_columns(
    source: str,
    names: Sequence[str],
    numbers: Sequence[int],
    cells_of: Callable[[int], list[str]],
    notes: Sequence[str] = (),
) -> Table:
    if not (names and numbers):
        raise InputError(f"{source} is empty.")
    check_size(source, len(numbers), len(names))
    tidied = tuple(tidy(name) or f"column {place}" for place, name in enumerate(names, 1))
    return Table(source, tidied, numbers, cells_of, tuple(notes))


def item_names(name: str, count: int) -> list[str]:
    """The columns that a list in each row becomes, such as logits_0 and logits_1."""
    return [name] if count == 1 else [f"{name}_{place}" for place in range(count)]


def left_out(source: str, names: Collection[str]) -> list[str]:
    """The note, if any, on arrays and lists that cannot become columns."""
    wanted = f"a value or a list of 1 to {MAX_LIST_LENGTH:,} values"
    return [f"Left out {listed(list(names))} of {source}: each row needs {wanted}."] * bool(names)


def check_size(source: str, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    """The counts may be those so far."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells or rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{source} has more than {limit:,} {what}, which is the limit. {_CUT}")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is larger than {MAX_MEGABYTES} MB, which is the limit. {_CUT}")


def _fitted(source: str, number: int, row: Row, width: int) -> Row:
    if used_width(row) > width:
        raise InputError(
            f"{source}: row {number} has {used_width(row)} cells, but the header has {width}. "
            "A value that holds the separator, such as a decimal comma, needs quotes around it."
        )
    return row[:width] + [""] * (width - len(row))
