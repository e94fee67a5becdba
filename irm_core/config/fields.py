"""Declaring a field once. Its check, its flag, its help and its control follow from that."""

import csv
import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from irm_core.common import InputError, checks
from irm_core.config import parsing
from irm_core.datasets.base import MAX_BETAS

MAX_BATCH_SIZE = 1_000_000
COLUMN_TYPES = ("number", "code", "date", "text", "id")


class Scope(Enum):
    SOURCE = auto()
    """Where the data is and how its file is read. A run's id has the data's fingerprint instead."""
    READING = auto()
    """What the data's columns or folders mean. A dataset takes those that it lists in `options`."""
    DRAWING = auto()
    """How environments are made of the data. These are listed in `options` too."""
    CHOICE = auto()
    """The forms have a control of their own for it."""
    TRAINING = auto()
    """The forms have it under More settings."""
    PENALTY = auto()
    """The same, and it is cleared for a method without a penalty."""


@dataclass(frozen=True)
class ValueType:
    metavar: str
    """Empty for a flag that takes no value."""
    check: Callable[[str, Any], Any]
    """From the field's name and a value, to the value in its normal form."""
    parse: Callable[[Any], Any] = str
    """From what a person typed. If the flag `repeats`, it gets the list of texts."""
    stored: type | tuple[type, ...] = str
    """Its type in JSON."""
    choices: Collection[str] = ()
    repeats: bool = False


@dataclass(frozen=True)
class Field:
    type: ValueType
    help: str
    scope: Scope = Scope.CHOICE
    title: str = ""
    flag: str = ""
    neutral: object = None
    """At this value it is cleared from a resolved config, and so stays out of the run's id."""
    default: Any = None


def declare(kind: ValueType, text: str, scope: Scope = Scope.CHOICE, **more: Any) -> Any:
    """A dataclass's field. Its title and its flag come from its name, unless they are given."""
    field = Field(kind, text, scope, **more)
    return dataclasses.field(default=field.default, metadata={Field: field})


@cache
def declared(owner: type, *scopes: Scope) -> dict[str, Field]:
    """The dataclass's fields in these scopes, or all of them."""
    return {
        entry.name: dataclasses.replace(
            field,
            title=field.title or entry.name.replace("_", " ").capitalize(),
            flag=field.flag or "--" + entry.name.replace("_", "-"),
        )
        for entry in dataclasses.fields(owner)
        if (field := entry.metadata.get(Field)) and (not scopes or field.scope in scopes)
    }


def check_all(instance: object) -> None:
    """Put each field of a frozen dataclass in its normal form. Only an optional one may be None."""
    owner: type = type(instance)
    for name, field in declared(owner).items():
        if (value := getattr(instance, name)) is not None or field.default is not None:
            object.__setattr__(instance, name, field.type.check(name.replace("_", " "), value))


def number(low: float, high: float) -> ValueType:
    return ValueType("X", partial(checks.number, low=low, high=high), parsing.value, (int, float))


def whole(low: int, high: int) -> ValueType:
    return ValueType("N", partial(checks.whole, low=low, high=high), parsing.value, int)


def one_of(*names: str) -> ValueType:
    return ValueType("|".join(names), partial(checks.choice, allowed=names), choices=names)


def name_of(metavar: str) -> ValueType:
    return ValueType(metavar, _text)


def _text(name: str, value: object) -> str:
    if isinstance(value, str) and value:
        return value
    raise InputError(f"{name} must be a name; got {checks.shown(value)}.")


def _betas(name: str, values: object) -> tuple[float, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list such as [0.1, 0.2]; got {checks.shown(values)}.")
    betas = tuple(checks.number("Each training β", beta, 0, 1) for beta in values)
    if not 1 <= len(betas) <= MAX_BETAS:
        raise InputError(f"Give 1 to {MAX_BETAS} training β values; got {len(betas)}.")
    return betas


def _batch_size(name: str, value: object) -> int | str:
    if value == "full":
        return "full"
    return checks.whole(f'{name}, unless it is "full",', value, 1, MAX_BATCH_SIZE)


def _columns(name: str, values: object) -> tuple[str, ...] | None:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(sorted({_text(f"Each column to {name}", value) for value in listed})) or None


def _types(name: str, values: object) -> tuple[str, ...] | None:
    """As entries such as "zip=code", which unlike a mapping can key a cache."""
    if isinstance(values, Mapping):
        values = [f"{column}={kind}" for column, kind in values.items()]
    entries = _names([values]) if isinstance(values, str) else values
    found: dict[str, str] = {}
    for entry in entries if isinstance(entries, Iterable) else [entries]:
        column, _, kind = (part.strip() for part in str(entry).rpartition("="))
        if not column or found.setdefault(column, kind) != kind:
            raise InputError(
                f"Give {name} once for each column, as COLUMN=TYPE; got {checks.shown(entry)}."
            )
        checks.choice("type of column", kind, COLUMN_TYPES)
    return tuple(sorted(f"{column}={kind}" for column, kind in found.items())) or None


def _names(texts: list[str]) -> list[str]:
    """Each text is a line of CSV, so that a name with a comma can be quoted."""
    rows = csv.reader("\n".join(texts).splitlines())
    return [name.strip() for row in rows for name in row if name.strip()]


def _domain(name: str, value: object) -> str:
    """Domains may be numbered."""
    is_number = isinstance(value, Integral) and not isinstance(value, bool)
    return str(value) if is_number else _text(name, value)


def _path(name: str, value: object) -> str:
    text = fspath(value) if isinstance(value, PathLike) else _text(name, value)
    return str(Path(text).expanduser().absolute())


NAME, COLUMN = name_of("NAME"), name_of("COLUMN")
# A second flag must not replace the first, which would put its column back unnoticed.
COLUMNS = ValueType("COLUMN,...", _columns, _names, list, repeats=True)
TYPES = ValueType("COLUMN=TYPE,...", _types, _names, list, repeats=True)
DOMAIN, PATH = ValueType("DOMAIN", _domain), ValueType("PATH", _path)
SWITCH = ValueType("true|false", checks.switch, parsing.value, bool, ("true", "false"))
BETAS = ValueType("B,B,...", _betas, parsing.betas, list)
BATCH_SIZE = ValueType("N|full", _batch_size, parsing.value, (int, str))
