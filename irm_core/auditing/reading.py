"""A table's labels and answers, read once for all the ways in which its rows are grouped."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing import columns, joining
from irm_core.auditing.answers import Answers, read_answers
from irm_core.auditing.options import Options
from irm_core.common import InputError, checks, plurals
from irm_core.tables import Categories, Source, Table, listed, read_table, units


@dataclass(frozen=True, eq=False)
class Predictions:
    table: Table
    label_column: str
    labels: Categories
    answers: Answers
    notes: tuple[str, ...]
    unit_column: str | None = None
    units: NDArray[np.int64] | None = None
    """Each row's person or case, if some have several rows."""
    whole: Table | None = None
    """With the rows that are not audited, such as the training rows."""

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        return self.answers.codes == self.labels.codes

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.label_column, *self.answers.columns)

    def take(self, rows: NDArray[np.int64], source: str) -> Predictions:
        """Labels keep their codes, though some may be left without a row."""
        labels = dataclasses.replace(self.labels, codes=self.labels.codes[rows])
        _check_classes(source, labels)
        return dataclasses.replace(
            self,
            table=dataclasses.replace(self.table.take(rows.tolist()), source=source),
            labels=labels,
            answers=dataclasses.replace(self.answers, codes=self.answers.codes[rows]),
            units=None if self.units is None else self.units[rows],
            whole=None,
        )


def read(source: Source, options: Options, name: str | None = None) -> Table:
    expected, sheet, encoding = columns.expected(options), options.sheet, options.encoding
    return read_table(
        source, expected, name=name, sheet=sheet, encoding=encoding, unnamed=["prediction"]
    )


def table_of(source: Source, options: Options, metadata_name: str | None = None) -> Table:
    """The predictions, with their metadata if that is kept apart."""
    table = read(source, options)
    if options.metadata is None:
        return table
    usual = None if isinstance(options.metadata, str | os.PathLike) else "the metadata"
    how = dataclasses.replace(options, sheet=options.metadata_sheet)
    try:
        metadata = read(options.metadata, how, metadata_name or usual)
    except InputError as error:
        message = str(error).replace(" (--sheet NAME)", " (--metadata-sheet NAME)")
        raise InputError(message) from error
    return joining.joined(table, metadata, options)


def read_predictions(table: Table, options: Options, used: Collection[object] = ()) -> Predictions:
    """The columns that are `used` for something else cannot be the unit."""
    if len(table.names) == 1:
        raise InputError(
            f"{table.source} has only the column {listed(table.names)}. If the labels are in "
            "another file, give that too (--metadata FILE)."
        )
    name = columns.needed(table, "label", options)
    grouped_by = columns.find(table, columns.grouping_role(table, options), options)
    table = _complete(table, name, grouped_by, options)
    labels = table.column(name).categories()
    _check_classes(table.source, labels)
    answers = read_answers(table, name, labels, options)
    notes = [*table.notes, *columns.guess_notes(table, "label", name, options), *labels.notes]
    if len(answers.columns) == 1:
        notes += columns.guess_notes(table, "prediction", answers.columns[0], options)
    found = Predictions(table, name, labels, answers, (*notes, *answers.notes))
    taken = {*found.columns, grouped_by} | (set() if options.unit else set(used))
    if not ((people := units.find(table, options.unit, taken)) and people.repeat):
        return found
    note = people.note("Intervals and tests count those.")
    return dataclasses.replace(
        found, notes=(*found.notes, note), unit_column=people.column, units=people.codes
    )


def _complete(table: Table, label: str, grouped_by: str | None, options: Options) -> Table:
    """Unless they are skipped, other gaps than the label's are refused where they are read."""
    needed = {label: "label"}
    if options.skip_incomplete:
        needed |= {own: "prediction" for own in [columns.find(table, "prediction", options)] if own}
        groups = [grouped_by, options.second_attribute] * (not options.allow_missing)
        needed |= {name: name for name in groups if name}
    table, notes = table.complete(
        needed, plurals.joined(needed.values(), last=" or "), options.skip_incomplete
    )
    return dataclasses.replace(table, notes=table.notes + notes)


def _check_classes(source: str, labels: Categories) -> None:
    if (labels.codes == labels.codes[0]).all():
        raise InputError(
            f"Every row of {source} has the label {checks.shown(labels.names[labels.codes[0]])}. "
            "An audit needs at least two classes."
        )
