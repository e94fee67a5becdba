"""Text files: their kind and their separator are found."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from irm_core.common import InputError
from irm_core.tables import arff, layout, records, text
from irm_core.tables.table import Table

# On a tie the earlier wins: a file with semicolons may have a decimal comma in every row.
_SEPARATORS = "\t;,| "
_CHUNK = 1 << 20
_PATH_AND_LABEL = re.compile(rf"{layout.FILE_NAME.pattern} +[^\s,;|]+\s*", re.IGNORECASE)
_QUOTED_LINE = re.compile(r'"((?:[^"]++|"")*+)"(\s*)')
# A cell of another column may hold a whole document; the default stops at 128 kB.
csv.field_size_limit(max(csv.field_size_limit(), 16 * _CHUNK))


def read(source: str, contents: bytes, hints: layout.Hints) -> Table:
    file, notes = text.opened(source, contents, hints.encoding)
    start = file.read(_CHUNK)
    if reader := next((own for own in (records, arff) if own.START.match(start)), None):
        text.rewind(file)
        return reader.read(source, file, notes)
    start += file.readline()
    text.rewind(file)
    lines: Iterator[str] = file
    if _is_quoted_whole(start):
        start = "".join(map(_unquoted, io.StringIO(start, newline="")))
        lines = map(_unquoted, file)
    first_line = start.lstrip()[:1000].partition("\n")[0]
    if len(hints.unnamed) == 2 and _PATH_AND_LABEL.fullmatch(first_line):
        # A path may have spaces in it.
        rows = enumerate((line.strip().rsplit(None, 1) for line in lines), 1)
        return layout.gather(source, layout.Header(list(hints.unnamed), 0, 0, 0), rows, notes)
    headers = {s: layout.find_header(_head(start, s), hints) for s in _SEPARATORS}
    if 2 * headers[" "].fitting < max(header.fitting for header in headers.values()):
        del headers[" "]  # sentences, one of whose words may look like an expected name
    separator = max(headers, key=lambda s: (headers[s].known, _fit(headers[s], s)))
    header = headers[separator]

    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for _ in islice(above, header.rows_taken):
        pass
    return layout.gather(source, header, _rows(source, lines, separator, header.rows_taken), notes)


def _is_quoted_whole(start: str) -> bool:
    """As a spreadsheet saves a file that it opened with the wrong separator, all in one column."""
    lines = list(islice(filter(str.strip, io.StringIO(start, newline="")), layout.HEAD_ROWS))
    return (
        all(map(_QUOTED_LINE.fullmatch, lines))
        and any(all(mark in line for line in lines) for mark in _SEPARATORS.strip(" "))
        and any(map(str.isalpha, "".join(lines[:1])))  # not one column with decimal commas
    )


def _unquoted(line: str) -> str:
    found = _QUOTED_LINE.fullmatch(line)
    return found[1].replace('""', '"') + found[2] if found else line


def _fit(header: layout.Header, separator: str) -> float:
    """Spaces also occur inside cells, so they separate only where nothing else comes close."""
    return header.fitting / (2 if separator == " " else 1)


def _head(start: str, separator: str) -> list[layout.Row]:
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice(reader, layout.HEAD_ROWS))
    if len(start) >= _CHUNK and 1 < len(rows) < layout.HEAD_ROWS:
        rows.pop()  # it may be cut off
    return [row[:-1] if separator == " " and row[-1:] == [""] else row for row in rows]


def _rows(
    source: str, lines: Iterable[str], separator: str, taken: int
) -> Iterator[tuple[int, layout.Row]]:
    number = taken
    try:
        # Without strict, a quote that is never closed swallows the rows after it.
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield number, row
    except csv.Error as error:
        raise InputError(
            f"{source}: row {number + 1} has a quotation mark that is not closed, or text after "
            f"a closing one ({error})."
        ) from error
