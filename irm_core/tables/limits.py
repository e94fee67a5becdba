"""How large a table may be. Together these keep the reader near 1 GB of memory at most."""

MAX_MEGABYTES = 200
MAX_BYTES = MAX_MEGABYTES * 1024**2
MAX_ROWS = 3_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 120_000_000
MAX_ROW_MEGABYTES = 8
MAX_SHEET_CELLS = 12_000_000
MAX_CATEGORIES = 10_000
MAX_LIST_LENGTH = 4_096
"""Of a list in a cell, which becomes a column for each item. A longer one is left out."""
