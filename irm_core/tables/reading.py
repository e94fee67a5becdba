"""From a path, an upload or a DataFrame to a table."""

from __future__ import annotations

import io
import os
import sys
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from irm_core.common import InputError
from irm_core.tables import arrays, delimited, frames, sheets, workbook
from irm_core.tables.layout import Hints, check_bytes
from irm_core.tables.limits import MAX_BYTES
from irm_core.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | bytes | pd.DataFrame | Table"

_OTHER_FORMATS = {
    b"\x1f\x8b": "compressed with gzip. Unpack it",
    b"ARROW1": "an Arrow or Feather file. Save it as Parquet",
    b"\x80\x04": "a pickle, which is never loaded because it can run code. Save it as Parquet",
    b"\x80\x05": "a pickle, which is never loaded because it can run code. Save it as Parquet",
    b"$FL2": "an SPSS file. Save it as CSV",
    b"$FL3": "an SPSS file. Save it as CSV",
    bytes(12) + b"\xc2\xea\x81\x60": "a SAS file. Save it as CSV",
    b"HEADER RECORD*******LIB": "a SAS transport file. Save it as CSV",
    b"%PDF": "a PDF document. Save the table as CSV",
    b"<!DOCTYPE": "a web page. Download the table itself",
}


def read_table(
    source: Source,
    expected: Collection[str] = (),
    *,
    name: str | None = None,
    sheet: str | None = None,
    unnamed: Sequence[str] = (),
    encoding: str | None = None,
) -> Table:
    """Read a path, a file's bytes or a DataFrame.

    `expected` holds names that the header may have, which helps to find it and its sheet; none is
    required. `unnamed` names the columns of a file that turns out to have no header. `name` is
    what messages call the table. `encoding` overrules the one that is detected.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name = name or path.name
        source = _contents(path)
    name = name or "The table"
    if isinstance(source, bytes):
        return _from_bytes(name, source, Hints(expected, unnamed, sheet, encoding))
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return frames.read(name, source)
    raise InputError(f"A table must be a path or a DataFrame; got a {type(source).__name__}.")


def sheet_names(source: Path | bytes) -> list[str]:
    """Empty, unless it is a workbook that opens."""
    name = "The workbook"
    with suppress(InputError), workbook.opening(name):
        contents = source if isinstance(source, bytes) else _contents(source)
        if contents.startswith(workbook.STARTS):
            return list(sheets.of_workbook(name, contents, _archive(name, contents)))
    return []


def _from_bytes(name: str, contents: bytes, hints: Hints) -> Table:
    check_bytes(name, len(contents))
    archive = _archive(name, contents)
    if contents.startswith(workbook.STARTS) and not (archive and arrays.holds_arrays(archive)):
        return workbook.read(name, contents, archive, hints)
    for start, kind in _OTHER_FORMATS.items():
        if contents.startswith(start):
            raise InputError(f"{name} is {kind}.")
    if hints.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheets to choose from.")
    if archive:
        return arrays.read_archive(name, archive, hints.expected)
    if contents.startswith(arrays.START):
        return arrays.read_array(name, contents, hints.unnamed)
    if contents.startswith(b"PAR1") and b"\0" in contents:  # PAR1 is also a gene's name
        from irm_core.tables import parquet

        return parquet.read(name, contents, hints.expected)
    if header := frames.STATA.match(contents):
        return frames.read_stata(name, contents, header)
    return delimited.read(name, contents, hints)


def _archive(name: str, contents: bytes) -> zipfile.ZipFile | None:
    if not contents.startswith(workbook.ZIP_START):
        return None
    with workbook.opening(name):
        archive = zipfile.ZipFile(io.BytesIO(contents))
    check_bytes(f"{name}, once unpacked,", sum(part.file_size for part in archive.infolist()))
    return archive


def _contents(path: Path) -> bytes:
    try:
        check_bytes(path.name, path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)  # a pipe does not tell its size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
