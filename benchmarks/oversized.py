"""What it costs to refuse a table that is past a limit, in each format."""

import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from benchmarks.measuring import Figure
from irm_core.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS

ROWS, COLUMNS = MAX_ROWS + 1, MAX_COLUMNS + 1
# A child's ru_maxrss starts at its parent's, which has just made the file. VmHWM does not.
REFUSE = """
import re, sys, time
from irm_core import InputError
from irm_core.tables import read_table
try:
    read_table(sys.argv[1]).cells_of(0)
except InputError as error:
    assert "the limit" in str(error), error
    print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _filled(row: bytes) -> bytes:
    """Just under the limit in bytes."""
    return row * ((MAX_BYTES - 2**20) // len(row))


def _saved(save: Callable[[io.BytesIO], object]) -> bytes:
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def _parquet(*columns: Any, **how: Any) -> bytes:
    table = pa.table({f"c{place}": column for place, column in enumerate(columns)})
    return _saved(lambda file: parquet.write_table(table, file, store_schema=False, **how))


def _zipped(parts: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return buffer.getvalue()


def _xlsx(rows: int, columns: int) -> bytes:
    book = zipfile.ZipFile(io.BytesIO(_saved(openpyxl.Workbook().save)))
    parts = {name: book.read(name) for name in book.namelist()}
    letters = map(openpyxl.utils.get_column_letter, range(1, columns + 1))
    row = '<row r="#">' + "".join(f'<c r="{own}#"><v>1</v></c>' for own in letters) + "</row>"
    cells = "".join(row.replace("#", str(number + 1)) for number in range(rows))
    sheet = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    return _zipped(parts | {"xl/worksheets/sheet1.xml": sheet.encode()})


def _ods(rows: int, columns: int, text: str = "1") -> bytes:
    space = "urn:oasis:names:tc:opendocument:xmlns"
    sheet = (
        f'<t:table xmlns:t="{space}:table:1.0" xmlns:o="{space}:office:1.0">'
        '<t:table-row><t:table-cell o:value="label"/></t:table-row>'
        f'<t:table-row t:number-rows-repeated="{rows}">'
        f'<t:table-cell t:number-columns-repeated="{columns}" o:value="{text}"/>'
        "</t:table-row></t:table>"
    )
    return _zipped({"content.xml": sheet.encode()})


def _npz(count: int, shape: tuple[int, ...]) -> bytes:
    return _saved(lambda file: np.savez_compressed(file, *[np.zeros(shape, np.int8)] * count))


FILES: dict[str, Callable[[], bytes]] = {
    "CSV, rows": lambda: "é,😀\n".encode() + (b"0.1234567890" * 5 + b",1\n") * ROWS,
    "CSV, columns": lambda: _filled(b"0.5," * COLUMNS + b"1\n"),
    "CSV, a long line": lambda: b"a,b\n" + _filled(b"10,"),
    "JSON Lines, rows": lambda: (b'{"a": "' + b"x" * 50 + b'"}\n') * (ROWS + 1),
    "JSON list, rows": lambda: b"[" + _filled(b'{"a": 1}, ') + b"{}]",
    "JSON list, columns": lambda: b"[" + _filled(b'{"a":[' + b"[1,2,3]," * 4000 + b"1]},") + b"{}]",
    "Parquet, rows": lambda: _parquet(np.zeros(10 * ROWS, np.int8)),
    "Parquet, columns": lambda: _parquet(*[np.zeros(10)] * COLUMNS),
    "Parquet, cells": lambda: _parquet(*[np.zeros(MAX_CELLS // 100, np.int8)] * 101),
    "Parquet, bytes": lambda: _parquet(*[np.zeros(10**6)] * 30, use_dictionary=False),
    "Parquet, one text repeated": lambda: _parquet(
        pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int8), ["x" * 10_000])
    ),
    "npy, rows": lambda: _saved(lambda file: np.save(file, np.zeros(MAX_BYTES // 9))),
    "npz, rows": lambda: _npz(60, (ROWS,)),
    "npz, columns": lambda: _npz(1000, (10, 4000)),
    "npz, bytes": lambda: _npz(3, (10**6, 100)),
    "Stata, rows": lambda: _saved(pd.DataFrame({"a": np.zeros(ROWS)}).to_stata),
    "xlsx, columns": lambda: _xlsx(700, COLUMNS),
    "xlsx, bytes": lambda: _xlsx(100_000, 100),
    "ods, rows": lambda: _ods(ROWS, 2),
    "ods, cells": lambda: _ods(10**6, 20),
    "ods, one text repeated": lambda: _ods(10**6, 2, "x" * 10_000),
}


def refusals() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for name, make in FILES.items():
            (path := Path(folder, "table")).write_bytes(make())
            output = subprocess.check_output([sys.executable, "-c", REFUSE, path])
            seconds, kilobytes = map(float, output.split())
            yield Figure(f"Refusing {name}: CPU time", seconds, "s", at_most=5)
            yield Figure(f"Refusing {name}: peak memory", kilobytes / 1024, "MB", at_most=500)
