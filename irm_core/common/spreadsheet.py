"""Writing rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from irm_core.common.text import printable_lines

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip(" ").startswith(_FORMULA_STARTS) + printable_lines(cell)


def to_csv(rows: Sequence[Mapping[Any, Any]], first_columns: Sequence[str] = ()) -> str:
    columns = list(dict.fromkeys([*first_columns, *(name for row in rows for name in row)]))
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(name)) for name in columns] for row in rows)
    return buffer.getvalue()
