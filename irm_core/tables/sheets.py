"""The rows of a workbook's sheets, at a cost in memory that follows the cells that they hold.

Calamine is quick, but lays a sheet out whole, up to its farthest cell. So it gets only compact
sheets, and the binary formats.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from xml.etree.ElementTree import Element, iterparse

from python_calamine import CalamineWorkbook, SheetTypeEnum

from irm_core.tables.cells import as_text
from irm_core.tables.layout import Row, check_bytes, check_size
from irm_core.tables.limits import MAX_COLUMNS

Rows = Iterator[tuple[int, Row]]
"""Each row with its number. Empty rows may be left out."""
Sheets = dict[str, Callable[[], Rows]]

_FREE_AREA = 1_000_000
_AREA_FOR_EACH_CELL = 4
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_PIECE = 1 << 22
_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "boolean-", "date-", "time-", "string-")]


def of_workbook(source: str, contents: bytes, archive: zipfile.ZipFile | None) -> Sheets:
    if archive and "content.xml" in archive.namelist():
        return _open_document(source, archive)
    parts = (
        [n for n in archive.namelist() if re.search(r"sheets/[^/]+\.xml$", n)] if archive else []
    )
    if archive and not all(_is_compact(source, archive.read(part)) for part in parts):
        return _streamed(contents)
    return _laid_out(contents)


def _is_compact(source: str, xml: bytes) -> bool:
    cells = width = height = 0
    for start in range(0, len(xml), _PIECE):
        if found := _FILLED_CELL.findall(xml, start, start + _PIECE + 256):
            letters, numbers = zip(*found, strict=True)
            check_size(source, columns=len(set(letters)))
            cells += len(found)
            width = max(width, *map(_column_number, set(letters)))
            height = max(height, *map(int, set(numbers)))
    return width * height <= _FREE_AREA + _AREA_FOR_EACH_CELL * cells


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _laid_out(contents: bytes) -> Sheets:
    book = CalamineWorkbook.from_filelike(io.BytesIO(contents))
    load = cache(book.get_sheet_by_name)

    def rows(name: str) -> Rows:
        if (sheet := load(name)).height:
            yield from enumerate((list(map(as_text, row)) for row in sheet.iter_rows()), 1)

    names = [entry.name for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    return {name: partial(rows, name) for name in names}


def _streamed(contents: bytes) -> Sheets:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(contents), read_only=True, data_only=True)

    def rows(name: str) -> Rows:
        book[name].reset_dimensions()
        for number, row in enumerate(book[name].iter_rows(values_only=True), 1):
            if row:
                cells = row[: MAX_COLUMNS + 1]
                yield number, ["" if cell is None else as_text(cell) for cell in cells]

    return {sheet.title: partial(rows, sheet.title) for sheet in book.worksheets}


def _open_document(source: str, archive: zipfile.ZipFile) -> Sheets:
    # For each row that is not empty: its number, how often it is repeated, and its runs of cells.
    runs: list[tuple[int, int, list[tuple[str, int]]]] = []
    sheets: Sheets = {}
    number, rows, size = 1, 0, 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            times = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            cells = [
                (_text_of(cell), int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                for cell in element
            ]
            while cells and not cells[-1][0]:
                cells.pop()
            if cells:
                runs.append((number, times, cells))
                rows += times
                size += times * sum(len(text) * count for text, count in cells)
                check_size(source, rows - 1)
                check_size(source, columns=sum(count for text, count in cells if text))
                check_bytes(f"{source}, once unpacked,", size)
            number += times
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")] = partial(_repeated, runs)
            runs, number, rows = [], 1, 0
    return sheets


def _text_of(cell: Element) -> str:
    value = next(filter(None, map(cell.get, _VALUES)), None)
    return value or "\n".join(map(_paragraph, cell.findall(f"{_TEXT}p")))


def _paragraph(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), 100)
    return (element.text or "") + "".join(_paragraph(part) + (part.tail or "") for part in element)


def _repeated(runs: list[tuple[int, int, list[tuple[str, int]]]]) -> Rows:
    for first, times, cells in runs:
        row: Row = []
        for text, count in cells:
            row += [text] * min(count, MAX_COLUMNS + 1 - len(row))
        for number in range(first, first + times):
            yield number, row
