"""Finding the header among titles and notes, and gathering the rows below it."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from irm_core.common import InputError, checks
from irm_core.tables.cells import header_key, plain_number, tidy
from irm_core.tables.limits import MAX_COLUMNS, MAX_ROWS
from irm_core.tables.table import Table

Row = list[str]

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
_BATCH_ROWS = 500


@dataclass(frozen=True)
class Header:
    names: Row
    rows_taken: int
    """How many rows come before the data."""
    known: int
    """How many of the names were expected."""
    fitting: int
    """How many of the first rows have the usual number of cells, if that is more than one."""


def find_header(head: Sequence[Row], expected: Collection[str], unnamed: Sequence[str]) -> Header:
    """The row with the most expected names, or else the first that is as wide as the data."""
    widths = [_used_width(row) for row in head]
    common = Counter(width for width in widths if width).most_common()
    if not common:
        return Header([], 0, 0, 0)
    width, count = max(common, key=lambda entry: (entry[1], entry[0]))
    fitting = count if width > 1 else 0
    keys = set(map(header_key, expected))
    known = [len(keys.intersection(map(header_key, row[:MAX_COLUMNS]))) for row in head]
    if any(known):
        # "Label,my model" above the table has a known name too, but is narrower.
        place = max(range(len(head)), key=lambda row: (known[row], widths[row] >= width - 1))
    else:
        full = (row for row in range(len(head)) if _filled(head[row]) >= max(width - 1, 2))
        wide = [row for row in full if widths[row] >= width or _has_row_names(head, row)]
        place = wide[0] if wide else widths.index(width)
        if len(unnamed) == width and any(plain_number(tidy(cell)) for cell in head[place]):
            return Header(list(unnamed), place, 0, fitting)
    names = ["", *head[place]] if _has_row_names(head, place) else head[place]
    return Header(names, place + 1, known[place], fitting)


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _used_width(row: Row) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _has_row_names(head: Sequence[Row], place: int) -> bool:
    """R and CelebA leave the column of row names out of the header."""
    below = [row for row in head[place + 1 :] if _filled(row)]
    one_wider = all(_used_width(row) == len(head[place]) + 1 for row in below)
    # Unquoted decimal commas widen rows too, but then the first cells are not all different.
    distinct = len({row[0] for row in below}) == len(below)
    return len(below) > 1 and one_wider and distinct and below[0] is head[place + 1]


def gather(source: str, header: Header, rows: Iterable[Row], notes: Sequence[str] = ()) -> Table:
    """The table of the rows below the header. Empty rows and repeats of the header are skipped."""
    width = len(header.names)
    if not width:
        raise InputError(f"{source} is empty.")
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    # Cells are kept joined: a string object for each would take twenty times the memory.
    pieces: list[list[str]] = [[] for _ in range(width)]
    numbers = array("q")
    batch: list[Row] = []

    def store_batch() -> None:
        for piece, column in zip(pieces, zip(*batch, strict=True), strict=False):
            piece.append("\0".join(column))
        batch.clear()
        if len(numbers) > MAX_ROWS:
            raise too_many_rows(source)

    for number, row in enumerate(rows, header.rows_taken + 1):
        if not "".join(row).strip() or row == header.names or row == ["```"]:
            continue
        batch.append(row if len(row) == width else _fitted(source, number, row, width))
        numbers.append(number)
        if len(batch) == _BATCH_ROWS:
            store_batch()
    store_batch()
    if not numbers:
        first = checks.shown(", ".join(header.names))
        raise InputError(f"{source} has no rows below its header, {first}.")
    names = tuple(tidy(name) or f"column {place}" for place, name in enumerate(header.names, 1))
    return Table(source, names, numbers, lambda at: "\0".join(pieces[at]).split("\0"), tuple(notes))


def too_many_rows(source: str) -> InputError:
    return InputError(f"{source} has more than {MAX_ROWS:,} rows, which is the limit.")


def _fitted(source: str, number: int, row: Row, width: int) -> Row:
    if _used_width(row) > width:
        raise InputError(
            f"{source}: row {number} has {_used_width(row)} cells, but the header has {width}. "
            "A value that holds the separator, such as a decimal comma, needs quotes around it."
        )
    return row[:width] + [""] * (width - len(row))
