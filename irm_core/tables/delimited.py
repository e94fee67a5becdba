"""Text files: their encoding and their separator are found, not asked for."""

import codecs
import csv
import io
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import TextIO

from irm_core.errors import InputError
from irm_core.tables import layout
from irm_core.tables.limits import MAX_ROWS
from irm_core.tables.table import Table

# On a tie the earlier wins: a file with semicolons may have a decimal comma in every row.
_SEPARATORS = "\t;,| "
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CHUNK = 1 << 20
# A cell of another column may hold a whole document; the default stops at 128 kB.
csv.field_size_limit(max(csv.field_size_limit(), 16 * _CHUNK))


def read(source: str, contents: bytes, expected: Collection[str], unnamed: Sequence[str]) -> Table:
    encoding = _encoding(source, contents)
    # Blank lines count here, so this is only the quick check of a file far past the limit.
    if max(contents.count(b"\n"), contents.count(b"\r")) > 2 * MAX_ROWS + layout.HEAD_ROWS:
        raise layout.too_many_rows(source)
    text = io.TextIOWrapper(io.BytesIO(contents), encoding, newline="")
    start = text.read(_CHUNK)
    headers = {s: layout.find_header(_head(start, s), expected, unnamed) for s in _SEPARATORS}
    separator = max(headers, key=lambda s: (headers[s].known, _fit(headers[s], s)))
    header = headers[separator]

    text.seek(0)
    for _ in islice(
        csv.reader(text, delimiter=separator, skipinitialspace=True), header.rows_taken
    ):
        pass
    notes = [f"{source} is not UTF-8; it was read as Windows-1252."] * (encoding == "cp1252")
    return layout.gather(source, header, _rows(source, text, separator, header.rows_taken), notes)


def _fit(header: layout.Header, separator: str) -> float:
    """Spaces also occur inside cells, so they separate only where nothing else comes close."""
    return header.fitting / (2 if separator == " " else 1)


def _head(start: str, separator: str) -> list[layout.Row]:
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice(reader, layout.HEAD_ROWS))
    if len(start) == _CHUNK and 1 < len(rows) < layout.HEAD_ROWS:
        rows.pop()  # it was cut off
    return [row[:-1] if separator == " " and row[-1:] == [""] else row for row in rows]


def _rows(source: str, text: TextIO, separator: str, number: int) -> Iterator[layout.Row]:
    try:
        # Without strict, a quote that is never closed swallows the rows after it.
        for row in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"{source}: row {number + 1} has a quotation mark that is not closed, or text after "
            f"a closing one ({error})."
        ) from error


def _encoding(source: str, contents: bytes) -> str:
    marked = [encoding for mark, encoding in _MARKS.items() if contents.startswith(mark)]
    if marked:
        candidates = marked[:1]
    elif contents[:200].count(0) > len(contents[:200]) / 4:
        in_odd_places = contents[1:200:2].count(0) > contents[:200:2].count(0)
        candidates = ["utf-16-le" if in_odd_places else "utf-16-be"]
    else:
        candidates = ["utf-8", "cp1252"]
    for encoding in candidates:
        if _is_text(contents, encoding):
            return encoding
    raise InputError(
        f"{source} is not text in UTF-8, UTF-16 or Windows-1252, nor an Excel workbook. "
        "It may be damaged. Save it again as CSV in UTF-8."
    )


def _is_text(contents: bytes, encoding: str) -> bool:
    chunks = (contents[start : start + _CHUNK] for start in range(0, len(contents), _CHUNK))
    try:
        return not any("\0" in chunk for chunk in codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        return False
