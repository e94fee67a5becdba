"""Excel and OpenDocument workbooks: the sheet with the expected columns is the table."""

import io
import re
import zipfile
from collections.abc import Collection, Sequence
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from irm_core.common import InputError, checks
from irm_core.tables import layout
from irm_core.tables.cells import as_text
from irm_core.tables.limits import MAX_BYTES, MAX_MEGABYTES, MAX_SHEET_CELLS
from irm_core.tables.table import Table, listed

ZIP_START = b"PK\x03\x04"
STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")


def read(
    source: str,
    contents: bytes,
    expected: Collection[str],
    unnamed: Sequence[str],
    sheet: str | None,
) -> Table:
    try:
        if contents.startswith(ZIP_START):
            _check_size(source, contents)
        book = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        names = [
            entry.name for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet
        ]
        if sheet is not None:
            names = [checks.choice("sheet", sheet, names)]
        sheets = [found for found in map(book.get_sheet_by_name, names) if found.height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). If it is a zip archive, unpack "
            "it; if it has a password, save a copy without."
        ) from error
    if not sheets:
        raise InputError(f"{source} is empty.")

    headers = [_header(found, expected, unnamed) for found in sheets]
    best = max(map(_rank, headers))
    chosen = [place for place, header in enumerate(headers) if _rank(header) == best]
    if len(chosen) > 1:
        raise InputError(
            f"{source} has several sheets that could be the table: "
            f"{listed([sheets[place].name for place in chosen])}. Choose one, or save it alone."
        )
    found, header = sheets[chosen[0]], headers[chosen[0]]
    rows = (list(map(as_text, row)) for row in islice(found.iter_rows(), header.rows_taken, None))
    notes = [f"Read the sheet {checks.shown(found.name)} of {source}."] * (len(sheets) > 1)
    return layout.gather(source, header, rows, notes)


def _header(
    sheet: CalamineSheet, expected: Collection[str], unnamed: Sequence[str]
) -> layout.Header:
    head = [list(map(as_text, row)) for row in islice(sheet.iter_rows(), layout.HEAD_ROWS)]
    return layout.find_header(head, expected, unnamed)


def _rank(header: layout.Header) -> tuple[int, bool]:
    return header.known, header.fitting > 1


def _check_size(source: str, contents: bytes) -> None:
    """A sheet is unpacked and laid out whole, up to its farthest cell."""
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_BYTES:
            raise InputError(
                f"{source} unpacks to more than {MAX_MEGABYTES} MB, which is the limit. "
                "Save the table as CSV."
            )
        for part in parts:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as file:
                span = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', file.read(4096))
            if span and _column_number(span[1]) * int(span[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{source} has a sheet that reaches cell {(span[1] + span[2]).decode()}; "
                    f"the limit is {MAX_SHEET_CELLS:,} cells. Save the table as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
