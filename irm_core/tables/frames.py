"""DataFrames, and Stata's files, which pandas reads."""

from __future__ import annotations

import io
import re
import struct
from typing import TYPE_CHECKING

from irm_core.common import InputError
from irm_core.tables import layout
from irm_core.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

# The byte order and the numbers of columns and rows: up to Stata 12, and since.
STATA = re.compile(
    rb"[\x67-\x73]([\x01\x02])\x01\x00(..)(....)"
    rb"|<stata_dta>.{,60}<byteorder>(.)SF</byteorder><K>(.{2,4})</K><N>(.{4,8})</N>",
    re.DOTALL,
)


def read(source: str, frame: pd.DataFrame) -> Table:
    """Rows are numbered from 0, as `iloc` does."""
    if frame.empty:
        raise InputError(f"{source} is empty.")
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def cells_of(place: int) -> list[str]:
        column = frame.iloc[:, place]
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        return ["" if missing else str(cell) for cell, missing in pairs]

    names, rows = tuple(map(str, frame.columns)), range(len(frame))
    return Table(source, names, rows, cells_of, array_of=lambda at: frame.iloc[:, at].to_numpy())


def read_stata(source: str, contents: bytes, header: re.Match[bytes]) -> Table:
    import pandas as pd

    order, *sizes = filter(None, header.groups())
    columns, rows = (int.from_bytes(n, "big" if order in b"\x01M" else "little") for n in sizes)
    layout.check_size(source, rows, columns)
    try:
        frame = pd.read_stata(io.BytesIO(contents))
    except (ValueError, LookupError, struct.error) as error:
        cause = " ".join(str(error).split()).partition(". ")[0]
        raise InputError(
            f"{source} cannot be opened as a Stata file ({cause}). Save it as CSV."
        ) from error
    return read(source, frame)
