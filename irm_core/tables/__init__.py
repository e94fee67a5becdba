"""The one reader of users' tables: in whichever form people save them. See docs/formats.md.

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
