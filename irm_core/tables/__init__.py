"""The one reader of users' tables: in whichever form people save them. See docs/formats.md.

    table = read_table(path, expected=["file", "label", "y", "split"])
    files = table.column("file").texts()  # a string for each row
    labels = table.column("label", "y").categories()  # .names, and .codes for each row
    if table.find("split"): ...

Every fault is an InputError that names the file, the row and the column.
"""

from irm_core.tables import ids, roles, units
from irm_core.tables.cells import header_key, value_key
from irm_core.tables.reading import Source, read_table, sheet_names
from irm_core.tables.table import MISSING, Categories, Column, Table, listed

__all__ = [
    "MISSING",
    "Categories",
    "Column",
    "Source",
    "Table",
    "header_key",
    "ids",
    "listed",
    "read_table",
    "roles",
    "sheet_names",
    "units",
    "value_key",
]
