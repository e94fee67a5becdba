"""Columns of dates, as numbers of days."""

import re

import numpy as np
from numpy.typing import NDArray

from irm_core.tables import Column

ISO, WITH_NAMES = "ISO8601", "mixed"

_TIME = r"(?:[T ]\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/])\d\d?\1\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_NAMED = re.compile(rf"(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -](\d{{4}}|\d\d){_TIME}", re.I)
_GLANCE = 200


def format_of(column: Column) -> str:
    """How its dates are written, or nothing if most of its values are no dates."""
    texts = column.texts_or_empty()
    glance = [text for text in texts if text][:_GLANCE]
    if sum(bool(_YEAR_FIRST.fullmatch(text)) for text in glance) > 0.9 * len(glance):
        return ISO
    if sum(bool(_NAMED.fullmatch(text)) for text in glance) > 0.9 * len(glance):
        return WITH_NAMES
    if sum(bool(_YEAR_LAST.fullmatch(text)) for text in glance) <= 0.9 * len(glance):
        return ""
    found = list(filter(None, map(_YEAR_LAST.fullmatch, dict.fromkeys(texts))))
    mark, year = found[0][2], "%Y" if len(found[0][4]) == 4 else "%y"
    day_first = any(int(date[1]) > 12 for date in found)
    if not day_first and any(int(date[3]) > 12 for date in found):
        return f"%m{mark}%d{mark}{year}"
    if not day_first and mark != ".":
        column.refuse(
            texts.index(found[0][0]),
            "in which the day or the month could come first. Write dates as 2024-01-31.",
        )
    return f"%d{mark}%m{mark}{year}"


def days(column: Column, form: str) -> NDArray[np.float64]:
    """Since 1970, and NaN where there is no value. A date that starts with its year always fits."""
    import pandas as pd

    texts = pd.Series(column.texts_or_empty())
    times = pd.to_datetime(texts, format=ISO, errors="coerce", utc=True)
    if form != ISO:
        dates = texts if form == WITH_NAMES else texts.str.replace(r"[T ].*", "", regex=True)
        own = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
        times = times.where(texts.str.match(r"\d{4}"), own)
    if (faulty := times.isna() & (texts != "")).any():
        column.refuse(int(faulty.argmax()), "but the rest of the column is dates.")
    return np.asarray((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), np.float64)
