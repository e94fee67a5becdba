"""Text files: their encoding and their separator are found."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from charset_normalizer import from_bytes

from irm_core.common import InputError, checks
from irm_core.tables import layout, records
from irm_core.tables.table import Table

# On a tie the earlier wins: a file with semicolons may have a decimal comma in every row.
_SEPARATORS = "\t;,| "
# Left free, the detector takes Spanish and Portuguese for other alphabets.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_CHUNK = 1 << 20
_PATH_AND_LABEL = re.compile(rf"{layout.FILE_NAME.pattern} +[^\s,;|]+\s*", re.IGNORECASE)
# A cell of another column may hold a whole document; the default stops at 128 kB.
csv.field_size_limit(max(csv.field_size_limit(), 16 * _CHUNK))


def read(source: str, contents: bytes, hints: layout.Hints) -> Table:
    # Blank lines count here, so this is only the quick check of a file far past the limit.
    lines = max(contents.count(b"\n"), contents.count(b"\r"))
    layout.check_size(source, (lines - layout.HEAD_ROWS) // 2, 0)
    encoding = hints.encoding or _detected(contents)
    text = _as_text(source, contents, encoding)
    start = text.read(_CHUNK)
    text.seek(0)
    notes = [
        f"{source} is not UTF-8; it was read as Windows-1252. If its names look wrong, give its "
        "encoding, such as cp1251 for Cyrillic (--encoding NAME)."
    ] * (not hints.encoding and encoding == "cp1252")
    if records.START.match(start):
        return records.read(source, text, notes)
    first_line = start.lstrip()[:1000].partition("\n")[0]
    if len(hints.unnamed) == 2 and _PATH_AND_LABEL.fullmatch(first_line):
        # A path may have spaces in it.
        rows = enumerate((line.strip().rsplit(None, 1) for line in text), 1)
        return layout.gather(source, layout.Header(list(hints.unnamed), 0, 0, 0), rows, notes)
    headers = {s: layout.find_header(_head(start, s), hints) for s in _SEPARATORS}
    separator = max(headers, key=lambda s: (headers[s].known, _fit(headers[s], s)))
    header = headers[separator]

    above = csv.reader(text, delimiter=separator, skipinitialspace=True)
    for _ in islice(above, header.rows_taken):
        pass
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


def _rows(
    source: str, text: TextIO, separator: str, taken: int
) -> Iterator[tuple[int, layout.Row]]:
    number = taken
    try:
        # Without strict, a quote that is never closed swallows the rows after it.
        for row in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield number, row
    except csv.Error as error:
        raise InputError(
            f"{source}: row {number + 1} has a quotation mark that is not closed, or text after "
            f"a closing one ({error})."
        ) from error


def _detected(contents: bytes) -> str:
    found = from_bytes(contents, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    # A table has lines and no NUL. Valid UTF-8 stays UTF-8, however odd it looks to the detector.
    tables = [m for m in found if "\0" not in str(m) and ("\n" in str(m) or "\r" in str(m))]
    names = [name for match in tables for name in match.could_be_from_charset]
    return names[0] if names and "utf_8" not in names else "utf_8"


def _as_text(source: str, contents: bytes, encoding: str) -> TextIO:
    try:
        text = contents.decode(encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError
        return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    except LookupError as error:
        raise InputError(f"Unknown encoding {checks.shown(encoding)}. Try cp1250.") from error
    except UnicodeError as error:
        raise InputError(
            f"{source} is not text in {encoding}, nor an Excel workbook. It may be damaged. "
            "Name its encoding (--encoding NAME), or save it again as CSV in UTF-8."
        ) from error
