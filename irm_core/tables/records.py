"""JSON Lines, with an object for each row, and JSON that holds a list of such objects."""

import json
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from irm_core.common import InputError
from irm_core.tables import layout
from irm_core.tables.limits import MAX_LIST_LENGTH, MAX_SHEET_CELLS
from irm_core.tables.table import Table

START = re.compile(r"\s*(\[\s*|((#|//|```).*\n\s*)*+)\{")

_BATCH_ROWS = 500
_COMMENTS = ("#", "//", "```")
# Numbers keep their spelling, as they do in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_NOT_A_TABLE = "A table in JSON has an object for each row: one on each line, or all in a list."


def read(source: str, text: TextIO, notes: list[str]) -> Table:
    records = _records(source, text)
    numbers = array("q")
    sizes: list[int] = []
    # For each column, its cells joined for each batch that has any.
    pieces: dict[str, dict[int, str]] = {}
    while batch := list(islice(records, _BATCH_ROWS)):
        numbers.extend(number for number, _ in batch)
        for name in {name: None for _, row in batch for name in row}:
            cells = [row.get(name, "") for _, row in batch]
            pieces.setdefault(name, {})[len(sizes)] = "\0".join(cells)
        sizes.append(len(batch))
        layout.check_size(source, len(numbers), len(pieces))
        if len(numbers) * len(pieces) > 10 * MAX_SHEET_CELLS:
            raise InputError(f"The rows of {source} have too many different keys: {len(pieces):,}.")
    if len(numbers) == 1:
        raise InputError(f"{source} holds a single object. {_NOT_A_TABLE}")
    names = list(pieces)

    def cells_of(place: int) -> list[str]:
        own = pieces[names[place]]
        return "\0".join(own.get(at, "\0" * (n - 1)) for at, n in enumerate(sizes)).split("\0")

    return layout.of_columns(source, names, numbers, cells_of, notes)


def _records(source: str, text: TextIO) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with the number of its line, or its place in the list."""
    is_list = text.read(1 << 16).lstrip().startswith("[")
    text.seek(0)
    number = 1
    try:
        rows = _DECODER.decode(text.read()) if is_list else text
        for number, row in enumerate(rows, 1):
            if not is_list and (row.isspace() or row.lstrip().startswith(_COMMENTS)):
                continue
            record = row if is_list else _DECODER.decode(row)
            if not isinstance(record, dict):
                raise InputError(f"{source}: row {number} is not an object. {_NOT_A_TABLE}")
            is_flat = set(map(type, record.values())) == {str} and not is_list and "\\" not in row
            yield number, record if is_flat else dict(_cells("", record))
    except json.JSONDecodeError as error:
        line = error.lineno if is_list else number
        raise InputError(
            f"{source}: line {line} is not valid JSON ({error.msg}). {_NOT_A_TABLE}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply. {_NOT_A_TABLE}") from error


def _cells(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _cells(f"{name}.{key}" if name else key, item)
    elif isinstance(value, list):
        if len(value) <= MAX_LIST_LENGTH:
            for own, item in zip(layout.item_names(name, len(value)), value, strict=True):
                yield from _cells(own, item)
    else:
        yield name, "" if value is None else str(value).replace("\0", "")
