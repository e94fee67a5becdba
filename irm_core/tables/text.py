"""From bytes to text, unless they hold too much."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from charset_normalizer import from_bytes

from irm_core.common import InputError, checks
from irm_core.tables import layout
from irm_core.tables.limits import MAX_ROW_MEGABYTES, MAX_ROWS

# Left free, the detector takes Spanish and Portuguese for other alphabets.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# These match bytes in any of those encodings, hence the NUL and the byte-order marks.
_JSON_LIST = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+\[[\s\0]*+\{")
_NEXT_OBJECT = re.compile(rb"\}[\s\0]*+,[\s\0]*+\{")


def opened(source: str, contents: bytes, encoding: str | None) -> tuple[TextIO, list[str]]:
    """The text, and a note if its encoding is a guess."""
    _check_rows(source, contents)
    used = encoding or _detected(source, contents)
    try:
        text = io.TextIOWrapper(io.BytesIO(contents), used, newline="")
        # In pieces, since the whole text can take four times the memory of its bytes.
        if any("\0" in piece for piece in iter(lambda: text.read(1 << 20), "")):
            raise UnicodeError
    except LookupError as error:
        raise InputError(f"Unknown encoding {checks.shown(used)}. Try cp1250.") from error
    except UnicodeError as error:
        raise _not_text(source, used) from error
    rewind(text)
    notes = [
        f"{source} is not UTF-8; it was read as Windows-1252. If its names look wrong, give its "
        "encoding, such as cp1251 for Cyrillic (--encoding NAME)."
    ]
    return text, notes * (not encoding and used == "cp1252")


def rewind(text: TextIO) -> None:
    """To the first character after any byte-order mark."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def _detected(source: str, contents: bytes) -> str:
    # Tables look like noise to the detector. With one byte to judge, it takes the encoding that a
    # byte-order mark names, or else the first that decodes the whole file.
    match = from_bytes(
        contents,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(source, "UTF-8 or Windows-1252")
    return match.encoding


def _not_text(source: str, encoding: str) -> InputError:
    return InputError(
        f"{source} is not text in {encoding}, nor an Excel workbook. It may be damaged. Name its "
        "encoding, such as utf-16-le (--encoding NAME), or save it again as CSV in UTF-8."
    )


def _check_rows(source: str, contents: bytes) -> None:
    """Their length and number, from the bytes: parsing would take many times the memory."""
    is_list = bool(_JSON_LIST.match(contents))
    ends = [b"}"] if is_list else [b"\n", b"\r"]
    start, longest = 0, MAX_ROW_MEGABYTES * 1024**2
    while start + longest < len(contents):
        start = max(contents.rfind(end, start, start + longest) for end in ends) + 1
        if not start:
            raise InputError(
                f"{source} has a row of more than {MAX_ROW_MEGABYTES} MB, which is the limit. "
                "A table has a line, or in JSON an object, for each row."
            )
    if (most := max(map(contents.count, ends))) >= MAX_ROWS:
        if not is_list:  # even blank lines take time, so there is an end to them too
            layout.check_size(source, most // 3)
        rows = _NEXT_OBJECT.finditer(contents) if is_list else _lines(contents)
        count = sum(1 for _ in islice(rows, MAX_ROWS + 2))
        # Nothing comes before a list's first object, and the first line may be a header.
        layout.check_size(source, count + 1 if is_list else count - 1)


def _lines(contents: bytes) -> Iterator[str]:
    """Those that begin a row: they are neither blank nor within a quoted cell."""
    quotes = 0
    for line in io.TextIOWrapper(io.BytesIO(contents), "latin-1"):
        if not quotes % 2 and line.strip("\0\n"):
            yield line
        quotes += line.count('"')
