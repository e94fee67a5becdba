"""What a user's table says about each row: its label, its attribute or domain, and its split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from irm_core.common import InputError, checks, plurals
from irm_core.datasets.base import COLUMN_FIELDS, Task
from irm_core.datasets.domains.tree import MAX_CLASSES, MAX_DOMAINS
from irm_core.datasets.images.arrangement import SPLIT_NAMES, TRAIN
from irm_core.datasets.images.photographs import some_of
from irm_core.tables import Categories, Column, Table, roles, value_key


class Reading(NamedTuple):
    """The fields of a config that say how to read a table. Unlike a config, they key a cache."""

    label: str | None = None
    attribute: str | None = None
    environment: str | None = None
    split: str | None = None
    drop: tuple[str, ...] | None = None
    skip_incomplete: bool | None = None
    encoding: str | None = None
    sheet: str | None = None

    @classmethod
    def of(cls, config: Task) -> Self:
        return cls(*(getattr(config, name) for name in cls._fields))

    def expected(self) -> list[str]:
        given = filter(None, (self.label, self.attribute, self.environment, self.split))
        return [*given, *roles.LABEL, *roles.ATTRIBUTE, *roles.ENVIRONMENT, *roles.SPLIT]


@dataclass(frozen=True, eq=False)
class Labelling:
    columns: dict[str, str]
    """The column of each role: label, attribute or environment, and perhaps split."""
    labels: Categories
    groups: Categories
    """The attribute or the domain."""
    splits: list[str] | None
    notes: tuple[str, ...] = ()

    @property
    def has_domains(self) -> bool:
        return "environment" in self.columns


def read_labelling(
    table: Table, reading: Reading, usual: roles.Usual, least_domains: int = 2
) -> tuple[Table, Labelling]:
    """The table comes back without the rows that were skipped."""
    columns = _columns(table, reading, usual)
    read = {role: table.column(name) for role, name in columns.items()}
    notes = table.notes
    if (lacking := np.any([column.missing() for column in read.values()], axis=0)).any():
        table = _without(table, lacking.tolist(), list(read.values()), reading)
        read = {role: table.column(name) for role, name in columns.items()}
        what = " or ".join(columns)
        notes += (f"Skipped {plurals.count(int(lacking.sum()), 'row')} with no {what}.",)
    labels = categories(read["label"], 2, MAX_CLASSES)
    if "environment" in read:
        groups = categories(read["environment"], least_domains, MAX_DOMAINS)
    else:
        groups = categories(read["attribute"], 2, MAX_CLASSES)
    splits = _splits(read["split"]) if "split" in read else None
    return table, Labelling(columns, labels, groups, splits, (*notes, *labels.notes, *groups.notes))


def _columns(table: Table, reading: Reading, usual: roles.Usual) -> dict[str, str]:
    given = {role: table.column(n).name for role in COLUMN_FIELDS if (n := getattr(reading, role))}
    if len(set(given.values())) < len(given):
        named = ", ".join(f"--{role} {checks.shown(name)}" for role, name in given.items())
        raise InputError(f"One column cannot have two roles; got {named}.")
    taken = {*given.values(), *map(table.find, reading.drop or ())}
    asked = next((role for role in ("attribute", "environment") if role in given), None)
    columns = {
        role: name
        for role in ("label", asked or usual.grouping_role(table.names, taken), "split")
        if (name := given.get(role) or usual.find(role, table.names, taken))
    }
    if "label" not in columns:
        raise table.no_column("'label'", "Say which holds the classes (--label).")
    if columns.keys().isdisjoint(["attribute", "environment"]):
        raise table.no_column(
            "'attribute' or 'environment'",
            "Say which holds each row's domain (--environment), or a shortcut (--attribute).",
        )
    return columns


def _without(
    table: Table, lacking: Sequence[bool], columns: Sequence[Column], reading: Reading
) -> Table:
    if not reading.skip_incomplete or all(lacking):
        try:
            next(column for column in columns if column.missing().any()).categories()
        except InputError as error:
            hint = "" if all(lacking) else " You can skip such rows (--skip-incomplete true)."
            raise InputError(f"{error}{hint}") from error
    return table.take([row for row, lacks in enumerate(lacking) if not lacks])


def categories(column: Column, least: int, most: int) -> Categories:
    values = column.categories()
    if not least <= len(values.names) <= most:
        raise InputError(
            f"{column.table.source}: column {column.name!r} needs {least} to {most:,} different "
            f"values; it has {len(values.names):,} ({some_of(values.names)})."
        )
    keys = set(map(value_key, values.names))
    for code, name in enumerate(values.names):
        if (bare := name.rstrip(".,;:!?")) != name and value_key(bare) in keys:
            reason = f"and other rows hold {bare!r}. Spell them alike, or more differently."
            column.refuse(values.codes.tolist().index(code), reason)
    return values


def _splits(column: Column) -> list[str]:
    splits = column.decoded(SPLIT_NAMES, "but a split is train, val or test (or 0, 1 or 2).")
    if TRAIN not in splits:
        raise InputError(
            f"{column.table.source}: column {column.name!r} marks no row as {TRAIN}. "
            "Mark some, or remove the column to have the rows split for you."
        )
    return splits
