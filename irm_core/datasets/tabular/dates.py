"""Columns of dates and times, as numbers of days."""

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from irm_core.tables import Column

if TYPE_CHECKING:
    import pandas as pd

ISO, WITH_NAMES, CLOCK = "ISO8601", "mixed", "time"
_AND_TIME = f" {CLOCK}"

_CLOCK = r"\d\d?:\d\d.*"
_TIME = rf"(?:(?:T|,? +){_CLOCK})?"
_TIME_ALONE = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)? ?([AP]M|UTC|GMT|Z)?", re.I)
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/])\d\d?\1\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?P<year>\d{{4}}|\d\d){_TIME}")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_NAMED = re.compile(rf"(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -](?P<year>\d{{4}}|\d\d){_TIME}", re.I)
# Databases write the years 9999, 2999 and 0001 for "not yet" and "unknown".
_PLACEHOLDER = re.compile(
    r"(?<![\d:.+])(29\d\d|[3-9]\d{3}|000\d)(?=[-/]\d)|[-/. ](29\d\d|[3-9]\d{3}|000\d)$"
)
_GLANCE = 200


def format_of(column: Column) -> str:
    """How its dates are written, or nothing if most of its values are no dates."""
    texts = column.texts_or_empty()
    glance = [text for text in texts if text][:_GLANCE]
    for pattern, form in (
        (_YEAR_FIRST, ISO),
        (_NAMED, WITH_NAMES),
        (_TIME_ALONE, CLOCK),
        (_YEAR_LAST, ""),
    ):
        if sum(bool(pattern.fullmatch(text)) for text in glance) > 0.9 * len(glance):
            return form or _order_of(column, texts)
    return ""


def _order_of(column: Column, texts: list[str]) -> str:
    found = list(filter(None, map(_YEAR_LAST.fullmatch, dict.fromkeys(texts))))
    mark, year = found[0][2], "%Y" if len(found[0]["year"]) == 4 else "%y"
    year += _AND_TIME * any(":" in date[0] for date in found)
    day_first = any(int(date[1]) > 12 for date in found)
    if not day_first and any(int(date[3]) > 12 for date in found):
        return f"%m{mark}%d{mark}{year}"
    if not day_first and mark != ".":
        column.refuse(
            texts.index(found[0][0]),
            "in which the day or the month could come first. Write dates as 2024-01-31.",
        )
    return f"%d{mark}%m{mark}{year}"


def check_centuries(column: Column) -> None:
    """Years of two digits are taken only if they can all lie in the 50 years before 2031."""
    texts = column.texts_or_empty()
    for text in dict.fromkeys(texts):
        date = _YEAR_LAST.fullmatch(text) or _NAMED.fullmatch(text)
        if date and len(date["year"]) == 2 and 30 < int(date["year"]) <= 80:
            column.refuse(
                texts.index(text), "whose year has no century. Write dates as 1956-02-07."
            )


def placeholders(column: Column) -> list[str]:
    """The dates that stand for no date."""
    return [cell.strip() for cell in column.counts if _PLACEHOLDER.search(_parted(cell.strip())[0])]


def days(column: Column, form: str) -> NDArray[np.float64]:
    """Since 1970, and NaN where there is no value. A date that starts with its year always fits."""
    import pandas as pd

    texts = pd.Series(column.texts_or_empty())
    texts = texts.mask(texts.isin(placeholders(column)), "")
    times = _days(texts, ISO)
    is_own = times.isna() | ~texts.str.match(r"\d{4}")
    if form == WITH_NAMES:
        times[is_own] = _days(texts[is_own], form)
    elif (is_own := is_own & (texts != "")).any():
        date, time = map(pd.Series, zip(*map(_parted, texts[is_own]), strict=True))
        own = 0.0 if form == CLOCK else _days(date, form.removesuffix(_AND_TIME))
        if form == ISO or form.endswith(CLOCK):
            own = own + _days("1970-01-01 " + time, WITH_NAMES)
        times[is_own] = np.asarray(own)
    if (faulty := times.isna() & (texts != "")).any():
        column.refuse(int(faulty.argmax()), "but the rest of the column is dates.")
    return np.asarray(times, np.float64)


def _parted(text: str) -> tuple[str, str]:
    """The date, and the time of day."""
    time = re.search(rf"(?:^|T|,? +)({_CLOCK})", text)
    return (text[: time.start()], time[1]) if time else (text, "")


def _days(texts: "pd.Series[str]", form: str) -> "pd.Series[float]":
    import pandas as pd

    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return (times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1).as_unit("s")
