"""What a cell's text means, however it is spelled."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_LONGEST_NUMBER = 60
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_SWITCHES = {"false": "0", "true": "1"}
_PLACEHOLDERS = {"?", "??", "???", "-", "--", "---", "–", "—", "."}
_NO_VALUE = re.compile(
    r"|n/?a|<na>|nat|null|[+-]?(nan|inf|infinity)|#n/a|#nv|#[a-z/0]+[!?]|#{2,}", re.IGNORECASE
)


def tidy(text: str) -> str:
    """Without spaces around it, and with one form for accents, full-width digits and the minus."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE).replace("−", "-").strip()


def header_key(name: str) -> str:
    """Equal for names of one column: "True Label", "true_label" and "# true-label"."""
    return re.sub(r"[\s_.-]+", "_", tidy(name).lstrip("# ").casefold())


def words_of(name: str) -> list[str]:
    return header_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).split("_")


def first_named(
    columns: Sequence[str], wanted: Sequence[str], taken: Collection[object] = ()
) -> str | None:
    """The first of the wanted columns that is there and not taken, as the table spells it."""
    spellings = {header_key(own): own for own in reversed(columns)}
    found = (name if name in columns else spellings.get(header_key(name)) for name in wanted)
    return next((name for name in found if name is not None and name not in taken), None)


def value_key(text: str) -> str:
    """Equal for spellings of one value: 1, 1.0, "1,0" and true; or Cat and cat."""
    text = " ".join(tidy(text).split())
    if (number := plain_number(text)) is not None:
        return number
    if len(text) == 1:  # in a task about letters, a and A are two classes
        return text
    return _SWITCHES.get(text.casefold(), text.casefold())


def spelling_key(text: str) -> str:
    """As `value_key`, but fractions keep their digits: versions 1.1 and 1.10 are two values."""
    key = value_key(text)
    return tidy(text).replace(",", ".") if "." in key and plain_number(key) else key


def plain_number(text: str) -> str | None:
    """A tidy text's number in its shortest spelling, or None."""
    if len(text) > _LONGEST_NUMBER or not _NUMBER.fullmatch(text) or is_ambiguous(text):
        return None
    return f"{(Decimal(text.replace(',', '.')) + 0).normalize():f}"


def is_ambiguous(text: str) -> bool:
    """Whether its comma could be decimal or mark thousands, as in 1,250."""
    return bool(_THOUSANDS_OR_DECIMAL.fullmatch(text))


def show_decimal_commas(texts: Sequence[str]) -> bool:
    """Whether these are numbers, of which one has a comma that can only be decimal."""
    with_comma = [tidy(text) for text in texts if "," in text]
    are_numbers = all(_NUMBER.fullmatch(text.replace(".", "")) for text in with_comma)
    return are_numbers and any(plain_number(text) for text in with_comma)


def are_two_letters(keys: Collection[str]) -> bool:
    """Then their case means nothing, as in Y, y and N."""
    are_letters = all(len(key) == 1 and key.isalpha() for key in keys)
    return are_letters and len({key.lower() for key in keys}) == 2


def missing_among(texts: Collection[str]) -> set[str]:
    """Which of a column's distinct tidy texts stand for no value: empty, NaN, NA, #DIV/0!."""
    missing = set(filter(_NO_VALUE.fullmatch, texts))
    others = [text for text in texts if text not in missing and text not in _PLACEHOLDERS]
    # Among codes such as EU and AS, NA is North America.
    if others and all(len(t) == 2 and t.isalpha() and t.isupper() for t in others):
        missing.discard("NA")
    # Beside signs such as + or !, a dash or a question mark is a value too.
    if not any(len(text) == 1 and text.isascii() and not text.isalnum() for text in others):
        missing |= _PLACEHOLDERS.intersection(texts)
    return missing


def to_float(text: str) -> float:
    """The number in a tidy text whose comma, if any, is decimal. NaN if there is none."""
    digits = text.removesuffix("%").rstrip()
    if len(digits) > _LONGEST_NUMBER or not _NUMBER.fullmatch(digits):
        return float("nan")
    return float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)


def as_text(cell: object) -> str:
    """A cell of a workbook, as it would be saved in a CSV file."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\0", "")
