"""Weka's and OpenML's ARFF files: a line for each column, and then rows as in a CSV file.

SciPy's reader refuses columns of text and values with accents.
"""

import csv
import re
from collections.abc import Iterator
from typing import TextIO

from irm_core.common import InputError
from irm_core.tables import layout
from irm_core.tables.table import Table

START = re.compile(r"\s*+(%.*+\s*+)*+@relation\s", re.IGNORECASE)

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.IGNORECASE)
_QUOTE = re.compile("['\"]")


def read(source: str, text: TextIO, notes: list[str]) -> Table:
    numbered = enumerate(map(str.strip, text), 1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    names = []
    for _, line in lines:
        if line.lower() == "@data":
            break
        if found := _ATTRIBUTE.match(line):
            names.append("".join(found.groups("")))

    def rows() -> Iterator[tuple[int, layout.Row]]:
        for number, line in lines:
            quote = mark[0] if (mark := _QUOTE.search(line)) else "'"
            [row] = csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True)
            if line.startswith("{") or len(row) != len(names):
                raise InputError(
                    f"{source}: line {number} does not list one value for each attribute, with "
                    "commas between them. If it is a sparse ARFF file, save it as CSV."
                )
            yield number, row

    return layout.gather(source, layout.Header(names, 0, 0, 0), rows(), notes)
