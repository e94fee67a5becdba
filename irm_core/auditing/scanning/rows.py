"""The rows behind a scan's findings: their groups, examples of each, and a table to train with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from irm_core.auditing import grouping
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Example, Finding, Origin, Strip
from irm_core.auditing.scanning.candidates import Candidate
from irm_core.auditing.scanning.words import excerpt
from irm_core.common import InputError, checks
from irm_core.progress import Observer
from irm_core.tables import Table

if TYPE_CHECKING:
    from irm_core.auditing.scanning.pictures import PictureColumns

MOST_STRIPS = 6
PICTURES = 4
"""Of the right answers in a strip, and as many of the wrong ones."""
WORDS_IN_ALL = 100
"""Of a finding's sentences, so that they can be read at a glance."""


@dataclass(frozen=True, eq=False)
class RowsOfScan:
    predictions: Predictions
    whole: Table
    outputs: Sequence[str]
    """The columns that come from the model, other than its answers."""
    candidates: Mapping[str, Candidate]
    pictures: PictureColumns | None

    def grouping(self, column: str, edges: Sequence[float] | None = None) -> Grouping:
        candidate, table = self.candidates[column], self.predictions.table
        if not edges:
            return candidate.groups_of(table).with_missing()
        if not candidate.numbers_of:
            raise InputError(f"Column {checks.shown(column)} holds no numbers to put in bins.")
        return grouping.binned(column, candidate.numbers_of(table), edges).with_missing()

    def strips(self, column: str) -> list[Strip]:
        candidate, table = self.candidates[column], self.predictions.table
        texts = (own.text_column for own in (candidate, *self.candidates.values()))
        pictures = None if candidate.text_column else self.pictures
        if not (text_column := next(filter(None, texts), None)) and not pictures:
            return []
        values, correct = self.grouping(column).values, self.predictions.correct
        rows = np.bincount(values.codes)
        accuracy = np.bincount(values.codes, correct) / np.maximum(rows, 1)
        *harder, easiest = (code for code in accuracy.argsort(kind="stable") if rows[code])
        shown = [*harder[: MOST_STRIPS - 1], easiest]
        count = PICTURES if pictures else 1 + (len(shown) == 2)
        length = WORDS_IN_ALL // (2 * count * len(shown))
        sentences = table.column(text_column).cells if text_column else []
        labels, answers = self.predictions.labels, self.predictions.answers.codes

        def example(row: int) -> Example:
            return Example(
                pictures.thumbnail(row)
                if pictures
                else excerpt(sentences[row], candidate.word, length),
                labels.names[labels.codes[row]],
                (*labels.names, "no label")[answers[row]],
            )

        # Drawn at random, so that they show how rough a group is.
        order = np.random.default_rng(0).permutation(len(table))
        order = order[pictures.has_picture[order]] if pictures else order

        def strip(code: int) -> Strip:
            own = order[values.codes[order] == code]
            right, wrong = (
                tuple(map(example, side[:count].tolist()))
                for side in (own[correct[own]], own[~correct[own]])
            )
            return Strip(values.names[code], int(rows[code]), accuracy[code], right, wrong)

        return list(map(strip, shown))

    def metadata(self, findings: Sequence[Finding], observer: Observer) -> dict[str, list[str]]:
        """Without the model's outputs, which a model trained on it would take for features."""
        table, outputs = self.whole, {*self.outputs, *self.predictions.answers.columns}
        columns = {
            name: table.cells_of(at) for at, name in enumerate(table.names) if name not in outputs
        }
        if self.pictures:
            self.pictures.observer = observer
        for found in findings:
            if not (found.significant or found.origin is Origin.PICTURE):
                continue
            groups = self.candidates[found.column].groups_of(table).with_missing()
            is_own = found.origin in (Origin.TABLE, Origin.DATES)
            if groups.is_binned or not is_own:
                cells = np.array(groups.values.names, object)[groups.values.codes].tolist()
                columns[found.column + " group" * is_own] = cells
        return columns
