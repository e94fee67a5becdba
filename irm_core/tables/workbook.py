"""Excel and OpenDocument workbooks: which sheet is the table, and where on it the table lies."""

import dataclasses
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from typing import NamedTuple

from python_calamine import CalamineError

from irm_core.common import InputError, checks
from irm_core.common.errors import ChoiceNeeded
from irm_core.tables import layout, sheets
from irm_core.tables.cells import plain_number
from irm_core.tables.limits import MAX_SHEET_CELLS
from irm_core.tables.table import Table, listed

ZIP_START = b"PK\x03\x04"
STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")

# SyntaxError is that of XML.
_FAULTS = (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, KeyError, ValueError)


class _Candidate(NamedTuple):
    name: str
    header: layout.Header
    rank: tuple[bool, int, bool]


def read(
    source: str, contents: bytes, archive: zipfile.ZipFile | None, hints: layout.Hints
) -> Table:
    with opening(source):
        book = sheets.of_workbook(source, contents, archive)
        names = list(book) if hints.sheet is None else [checks.choice("sheet", hints.sheet, book)]
        found = [_candidate(name, book[name](), hints) for name in names]
        if not (found := [candidate for candidate in found if candidate.header.names]):
            raise InputError(f"{source} is empty.")
        best = max(candidate.rank for candidate in found)
        chosen, *rivals = [candidate for candidate in found if candidate.rank == best]
        if rivals:
            raise ChoiceNeeded(
                f"{source} has several sheets that could be the table: "
                f"{listed([c.name for c in (chosen, *rivals)])}. Choose one (--sheet NAME)."
            )
        aside: list[int] = []
        rows = _within(source, book[chosen.name](), chosen.header, aside)
        table = layout.gather(source, chosen.header, rows)
    notes = [f"Read the sheet {checks.shown(chosen.name)} of {source}."] * (len(found) > 1)
    if aside:
        notes.append(f"Left out what stands to the right of the table, as in row {aside[0]}.")
    return dataclasses.replace(table, notes=(*notes, *table.notes))


@contextmanager
def opening(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). If it is a zip archive, unpack "
            "it; if it has a password, save a copy without."
        ) from error


def _candidate(name: str, rows: sheets.Rows, hints: layout.Hints) -> _Candidate:
    top = list(islice(dropwhile(lambda row: not any(row[1]), rows), layout.HEAD_ROWS))
    head = [row for _, row in top]
    header = layout.find_header(head, hints)
    if not header.names:
        return _Candidate(name, header, (False, 0, False))
    below = head[header.rows_taken :]
    usual = Counter(filter(None, map(layout.used_width, below))).most_common(1)
    width = max([layout.used_width(header.names), *(width for width, _ in usual)])
    taken = top[header.rows_taken - 1][0] if header.rows_taken else 0
    names = [*header.names, *[""] * width][:width]
    # One expected name says little: notes that explain the columns have one in each row.
    rank = _holds_data(below, width), header.known * (header.known > 1), header.fitting > 1
    return _Candidate(name, dataclasses.replace(header, names=names, rows_taken=taken), rank)


def _holds_data(rows: Sequence[layout.Row], width: int) -> bool:
    """Unlike notes, data has a column of numbers, or one in which values come again."""
    for place in range(width):
        cells = [row[place] for row in rows if place < len(row) and row[place]]
        if len(cells) > 1 and (len(set(cells)) < len(cells) or all(map(plain_number, cells))):
            return True
    return False


def _within(source: str, rows: sheets.Rows, header: layout.Header, aside: list[int]) -> sheets.Rows:
    """The table's part of each row. `aside` gets the first row with more."""
    width, cells = len(header.names), 0
    for number, row in rows:
        if number > header.rows_taken:
            if not aside and any(row[width:]):
                aside.append(number)
            if any(row[:width]) and (cells := cells + width) > MAX_SHEET_CELLS:
                raise InputError(
                    f"The table in {source} has more than {MAX_SHEET_CELLS:,} cells, which is the "
                    "limit for a workbook. Save it as CSV."
                )
            yield number, row[:width]
