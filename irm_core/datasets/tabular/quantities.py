"""Columns of numbers as people write them: with a unit or a currency, and with thousands marks."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.tables import Column, ids
from irm_core.tables.cells import plain_number, tidy

_AMOUNT = re.compile(
    r"(?P<sign>[+(-]?)(?P<before>[$€£¥₹]|USD|EUR|GBP|CHF)? ?"
    r"(?P<digits>[+-]?(?:\d(?:[\d ,.'’]{0,40}\d)?|[.,]\d+))"
    r" ?(?P<after>(?:[^\W\d_]|[$€£¥₹°%])[^\s\d)]{0,11}[23]?)?(?P<end>[)-]?)"
)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d+)?")
    for mark, decimal in ((",", "."), (".", ","), (" ", ".,"), ("'", ".,"), ("’", ".,"))
}
_WITH_DECIMAL_POINTS = ("$", "£", "¥", "₹", "usd", "gbp")
_MOST_MIXED_UNITS = 3
_GLANCE = 1_000


class Notation(NamedTuple):
    unit: str = ""
    thousands: str = ""


def are_amounts(column: Column) -> bool:
    """As words, amounts such as $1,250.50 would quietly lose their meaning."""
    values = set(filter(None, column.texts_or_empty()[:_GLANCE]))
    found = list(filter(None, (_AMOUNT.fullmatch(tidy(text)) for text in values)))
    if len(found) <= 0.9 * len(values):
        return False
    if len(values) > ids.FEW_VALUES:
        return len(set(map(_unit, found))) <= _MOST_MIXED_UNITS
    with suppress(InputError):  # a few values, such as 1st and 2nd, do as well as words
        return bool(read(column))
    return False


def read(column: Column, trained: Notation | None = None) -> tuple[NDArray[np.float64], Notation]:
    """NaN where there is no value. For new rows, `trained` is how the training rows were."""
    if (values := column.table.stored_numbers(column.name)) is not None:
        notation = Notation()
    else:
        values, notation = _from_text(column, trained or Notation())
    is_bare = not notation.unit
    if trained and notation.unit != trained.unit and not is_bare:
        row = int(np.isfinite(values).argmax())
        column.refuse(row, f"but in training it had {_named(trained.unit)}. Convert it.")
    if trained and trained.unit == "%" and is_bare and (large := np.abs(values) > 1).any():
        column.refuse(int(large.argmax()), "but in training it had a percent sign. Add that.")
    if (huge := np.abs(values) > 1e30).any():
        column.refuse(int(huge.argmax()), "which is too large. If it means no value, empty it.")
    return values + 0.0, notation  # which turns -0.0 into 0.0


def _from_text(column: Column, trained: Notation) -> tuple[NDArray[np.float64], Notation]:
    dotted = (cell for cell in column.cells if "." in cell)
    if (
        not (first := next(dotted, ""))
        or not _are_grouped(".", [first])
        or not _are_grouped(".", dotted)
    ):
        with suppress(InputError):
            return column.numbers(allow_missing=True), Notation(
                "%" * ("%" in "".join(column.cells))
            )
    texts = column.texts_or_empty()
    found = {text: _AMOUNT.fullmatch(tidy(text)) for text in dict.fromkeys(texts) if text}
    amounts = {text: match for text, match in found.items() if match}
    units = {_unit(match): text for text, match in reversed(amounts.items())}
    unit = next(iter(units), "")
    if len(units) > 1:
        one, other = sorted(texts.index(text) for text in list(units.values())[:2])
        column.refuse(
            other, f"and other rows hold {checks.shown(texts[one])}. Give all the same unit."
        )
    mark = _thousands([match["digits"] for match in amounts.values()], unit, column, trained)
    bare = {
        text: ("-" if match["end"] else match["sign"])
        + match["digits"].replace(mark, "")
        + "%" * (unit == "%")
        for text, match in amounts.items()
    }
    plain = replace(column, cells=[bare.get(text, text) for text in texts])
    return plain.numbers(allow_missing=True), Notation(unit, mark)


def _thousands(digits: Collection[str], unit: str, column: Column, trained: Notation) -> str:
    """The mark, if something shows that it is no decimal one."""
    for mark in _GROUPED:
        own = [text for text in digits if mark in text]
        if not (own and _are_grouped(mark, own)):
            continue
        other = "," if mark == "." else "."
        if (
            mark not in ".,"
            or mark == trained.thousands
            or any(plain_number(text.replace(mark, ".")) is None for text in own)
            or any(other in text and not _are_grouped(other, [text]) for text in digits)
            or (column.table.has_decimal_commas if mark == "." else unit in _WITH_DECIMAL_POINTS)
        ):
            return mark
    return ""


def _are_grouped(mark: str, texts: Iterable[str]) -> bool:
    return all(_GROUPED[mark].fullmatch(text.strip()) for text in texts)


def _unit(amount: re.Match[str]) -> str:
    return f"{amount['before'] or ''}{amount['after'] or ''}".casefold()


def _named(unit: str) -> str:
    return f"the unit {checks.shown(unit)}" if unit else "no unit"
