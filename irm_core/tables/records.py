"""JSON Lines, with an object for each row, and JSON that holds a list of such objects."""

import json
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from irm_core.common import InputError
from irm_core.tables import layout
from irm_core.tables.limits import MAX_COLUMNS, MAX_LIST_LENGTH
from irm_core.tables.table import Table
from irm_core.tables.text import rewind

START = re.compile(r"\s*((#|//|```).*\n\s*)*+(\[\s*)?\{")

_BATCH_ROWS = 100
_COMMENTS = ("#", "//", "```")
# Numbers keep their spelling, as they do in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_AFTER_ITEM = re.compile(r"\s*+(,\s*+|\]\s*+\Z)")
_NOT_A_TABLE = "A table in JSON has an object for each row: one on each line, or all in a list."


def read(source: str, text: TextIO, notes: list[str]) -> Table:
    too_long: dict[str, None] = {}
    records = _records(source, text, too_long)
    numbers = array("q")
    sizes: list[int] = []
    # For each column, its cells joined for each batch that has any.
    pieces: dict[str, dict[int, str]] = {}
    while batch := list(islice(records, _BATCH_ROWS)):
        numbers.extend(number for number, _ in batch)
        keys = {name: None for _, row in batch for name in row}
        layout.check_size(source, len(numbers), len(pieces) + sum(n not in pieces for n in keys))
        for name in keys:
            cells = [row.get(name, "") for _, row in batch]
            pieces.setdefault(name, {})[len(sizes)] = "\0".join(cells)
        sizes.append(len(batch))
    if len(numbers) == 1:
        raise InputError(f"{source} holds a single object. {_NOT_A_TABLE}")
    names = list(pieces)

    def cells_of(place: int) -> list[str]:
        own = pieces[names[place]]
        return "\0".join(own.get(at, "\0" * (n - 1)) for at, n in enumerate(sizes)).split("\0")

    notes = notes + layout.left_out(source, too_long)
    return layout.of_columns(source, names, numbers, cells_of, notes)


def _records(
    source: str, text: TextIO, too_long: dict[str, None]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with the number of its line, or its place in the list."""
    is_list = text.read(1 << 16).lstrip().startswith("[")
    rewind(text)
    number = 1
    try:
        rows: Iterator[Any] = _items(text.read()) if is_list else text
        for number, row in enumerate(rows, 1):
            if not is_list and (row.isspace() or row.lstrip().startswith(_COMMENTS)):
                continue
            record = row if is_list else _DECODER.decode(row)
            if not isinstance(record, dict):
                raise InputError(f"{source}: row {number} is not an object. {_NOT_A_TABLE}")
            is_flat = set(map(type, record.values())) == {str} and not is_list and "\\" not in row
            if not is_flat:
                record = dict(islice(_cells("", record, too_long), MAX_COLUMNS + 1))
            if len(record) > MAX_COLUMNS:  # before a batch of such rows is held
                layout.check_size(source, columns=len(record))
            yield number, record
    except json.JSONDecodeError as error:
        line = error.lineno if is_list else number
        raise InputError(
            f"{source}: line {line} is not valid JSON ({error.msg}). {_NOT_A_TABLE}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply. {_NOT_A_TABLE}") from error


def _items(text: str) -> Iterator[Any]:
    """Those of a list of objects, one at a time: all at once take ten times the memory."""
    at = text.index("{")
    while True:
        item, at = _DECODER.raw_decode(text, at)
        yield item
        if not (after := _AFTER_ITEM.match(text, at)):
            raise json.JSONDecodeError("Expecting a comma or the end of the list", text, at)
        if after[1].startswith("]"):
            return
        at = after.end()


def _cells(name: str, value: Any, too_long: dict[str, None]) -> Iterator[tuple[str, str]]:
    """`too_long` gets the names of the lists that are left out."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _cells(f"{name}.{key}" if name else key, item, too_long)
    elif not isinstance(value, list):
        yield name, "" if value is None else str(value).replace("\0", "")
    elif len(value) > MAX_LIST_LENGTH:
        too_long[name] = None
    else:
        for own, item in zip(layout.item_names(name, len(value)), value, strict=True):
            yield from _cells(own, item, too_long)
