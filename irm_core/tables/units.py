"""Which rows are of one person or case. Training and audits share this answer."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.tables import ids, roles
from irm_core.tables.cells import words_of
from irm_core.tables.table import Column, Table

NO_UNIT = "none"

_PERSON = "(patient|participant|person|subject|case)"
# Alone, subject and case mean too many things.
_NAMES_A_PERSON = re.compile(
    rf"(.+_)?{_PERSON}_?(id|nbr|no|num|number)|id_{_PERSON}|patient|participant|person"
)
_LEAST_PEOPLE = 5
_COLUMNS_TRIED = 50
# Of a column's variance, the most that lies within units if it is nearly constant there.
_NEARLY_CONSTANT = 0.1


@dataclass(frozen=True, eq=False)
class Units:
    column: str
    codes: NDArray[np.int64]
    """For each row, a number from 0 up, in order of first appearance."""
    is_guessed: bool

    @property
    def repeat(self) -> bool:
        return bool(self.codes.max() + 1 < len(self.codes))

    def note(self, consequence: str) -> str:
        found = f"{len(self.codes):,} rows are of {self.codes.max() + 1:,} people or cases"
        advice = " If that is wrong, choose another unit or none (--unit COLUMN)." * self.is_guessed
        return f"Column {checks.shown(self.column)} repeats: {found}. {consequence}{advice}"


def names_a_person(name: str) -> bool:
    return bool(_NAMES_A_PERSON.fullmatch("_".join(words_of(name))))


def holds_people(column: Column) -> bool:
    """A column called patient may also say yes or no."""
    return names_a_person(column.name) and len(column.counts) >= _LEAST_PEOPLE


def find(
    table: Table,
    given: str | None,
    taken: Collection[object],
    numbers: NDArray[np.floating] | None = None,
) -> Units | None:
    """The columns that are `taken` have no say. `numbers` are features that the table lacks."""
    if given == NO_UNIT:
        return None
    if given:
        if (column := table.column(given)).name in taken:
            raise InputError(f"Column {checks.shown(column.name)} has another role than the unit.")
        return Units(column.name, _codes(column), is_guessed=False)
    free = [name for name in table.names if name not in taken and not roles.is_model_output(name)]
    named = [name for name in free if names_a_person(name) or ids.has_id_name(name)]
    features = [name for name in free if name not in named]
    found = (Units(name, _codes(table.column(name)), is_guessed=True) for name in named)
    # The coarsest comes first: one person's visits stay together if the person does.
    repeating = sorted((own for own in found if own.repeat), key=lambda own: own.codes.max())
    people = (own for own in repeating if holds_people(table.column(own.column)))
    alike = (
        own
        for own in repeating
        if own.codes.max() >= ids.FEW_VALUES
        and _are_alike(own.codes, _features(table, features, numbers))
    )
    return next(people, None) or next(alike, None)


def _codes(column: Column) -> NDArray[np.int64]:
    """A row without a value is a unit of its own."""
    seen: dict[str | int, int] = {}
    keys = (ids.key_of(text) or row for row, text in enumerate(column.texts_or_empty()))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def _features(
    table: Table, names: list[str], numbers: NDArray[np.floating] | None
) -> Iterator[NDArray[np.generic]]:
    """Some from all over the table. A word is given a number of its own, in random order."""
    for name in islice(names, None, None, len(names) // _COLUMNS_TRIED + 1):
        column = table.column(name)
        try:
            yield column.numbers(allow_missing=True)
        except InputError:
            words, codes = np.unique(np.array(column.cells, object), return_inverse=True)
            yield np.random.RandomState(0).permutation(len(words))[codes]
    if numbers is not None and numbers.ndim == 2:
        yield from numbers.T[:: numbers.shape[1] // _COLUMNS_TRIED + 1]


def _are_alike(units: NDArray[np.int64], features: Iterable[NDArray[np.generic]]) -> bool:
    """Whether most of the features that vary are nearly constant within a unit."""
    order = units.argsort(kind="stable")
    follows = np.diff(units[order]) == 0
    votes = []
    for feature in features:
        values = feature[order].astype(np.float64)
        steps, known = np.diff(values)[follows], values[~np.isnan(values)]
        if (steps := steps[~np.isnan(steps)]).size and known.var():
            votes.append(np.mean(steps**2) / 2 < _NEARLY_CONSTANT * known.var())
    return sum(votes) > len(votes) / 2
