"""What a user's table says about each row: its label, its attribute or domain, and its split."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks, plurals
from irm_core.common.errors import ChoiceNeeded
from irm_core.datasets import splitting
from irm_core.datasets.base import COLUMN_FIELDS, Task
from irm_core.datasets.domains.tree import MAX_CLASSES, MAX_DOMAINS
from irm_core.datasets.images.arrangement import SPLIT_NAMES, SPLITS, TRAIN
from irm_core.datasets.images.photographs import some_of
from irm_core.tables import Categories, Column, Table, roles, units, value_key
from irm_core.tables.table import SKIP_ADVICE
from irm_core.tables.units import Units


class Reading(NamedTuple):
    """The fields of a config that say how to read a table. Unlike a config, they key a cache."""

    label: str | None = None
    attribute: str | None = None
    environment: str | None = None
    split: str | None = None
    unit: str | None = None
    types: tuple[str, ...] | None = None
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
    """The column of each role: label, attribute or environment, and perhaps split and unit."""
    labels: Categories
    groups: Categories
    """The attribute or the domain."""
    splits: list[str] | None
    notes: tuple[str, ...] = ()
    units: Units | None = None
    """If some people or cases have several rows."""

    @property
    def has_domains(self) -> bool:
        return "environment" in self.columns

    def split_by_unit(self) -> Self:
        """If it has units, then with every row in its final split."""
        if not (people := self.units):
            return self
        coded = people.codes, self.labels.codes, self.groups.codes
        splits = splitting.by_unit(*coded, self.splits, has_domains=self.has_domains)
        straddling = splitting.straddling_note(people.codes, splits)
        note = people.note(straddling or "Splits keep each together, and intervals count them.")
        return replace(self, splits=splits, notes=(*self.notes, note))


def read_labelling(
    table: Table,
    reading: Reading,
    usual: roles.Usual,
    least_domains: int = 2,
    numbers: NDArray[Any] | None = None,
) -> tuple[Table, Labelling]:
    """The table comes back without the rows that were skipped. `numbers` are more features."""
    columns = _columns(table, reading, usual)
    notes = table.notes
    if not reading.label:
        taken = [*columns.values(), *map(table.find, reading.drop or ())]
        notes += usual.doubts("label", columns["label"], table.names, taken)
    what = plurals.joined(columns, last=" or ")
    table, skipped = table.complete(columns.values(), what, reading.skip_incomplete)
    if "environment" in columns:
        table, rare = _without_rare(table.column(columns["environment"]), reading)
        skipped += rare
    read = {role: table.column(name) for role, name in columns.items()}
    labels = categories(read["label"], 2, MAX_CLASSES)
    if "environment" in read:
        groups = categories(read["environment"], least_domains, MAX_DOMAINS)
    else:
        groups = categories(read["attribute"], 2, MAX_CLASSES)
    splits = _splits(read["split"]) if "split" in read else None
    notes += (*skipped, *labels.notes, *groups.notes)
    if people := units.find(table, reading.unit, columns.values(), numbers):
        columns["unit"] = people.column
    repeated = people if people and people.repeat else None
    return table, Labelling(columns, labels, groups, splits, notes, repeated)


@contextmanager
def without_skipping() -> Iterator[None]:
    """For a table of our own making, whose rows the user has no option to skip."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).removesuffix(SKIP_ADVICE)) from error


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
        raise table.no_column("'label'", "Say which holds the classes (--label).", ChoiceNeeded)
    if columns.keys().isdisjoint(["attribute", "environment"]):
        raise table.no_column(
            "'attribute' or 'environment'",
            "Say which holds each row's domain (--environment), or a shortcut (--attribute).",
            ChoiceNeeded,
        )
    return columns


def _without_rare(column: Column, reading: Reading) -> tuple[Table, tuple[str, ...]]:
    domains = column.categories()
    sizes = np.bincount(domains.codes)
    if len(sizes) > MAX_DOMAINS or not (rare := np.flatnonzero(sizes < len(SPLITS))).size:
        return column.table, ()
    names = some_of([domains.names[code] for code in rare])
    if not reading.skip_incomplete or rare.size == len(sizes):
        raise InputError(
            f"The environment {names} has too few rows ({sizes[rare].max()}). It needs at least "
            f"{len(SPLITS)}: for training, validation and testing.{SKIP_ADVICE}"
        )
    kept = np.flatnonzero(sizes[domains.codes] >= len(SPLITS)).tolist()
    skipped = plurals.count(int(sizes[rare].sum()), "row")
    return column.table.take(kept), (f"Skipped {skipped} of {names}: too few for an environment.",)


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
