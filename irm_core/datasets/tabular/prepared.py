"""A table as a config uses it: read once, split, and with its encoder fitted."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from irm_core.common import InputError
from irm_core.common.files import mark
from irm_core.common.lazy import torch
from irm_core.common.text import warn_once
from irm_core.datasets.base import Task
from irm_core.datasets.domains import holding_out
from irm_core.datasets.environments import Data, Environment, TensorEnvironment
from irm_core.datasets.images.arrangement import SPLITS, TRAIN, Arrangement, Examples
from irm_core.datasets.labelling import Reading
from irm_core.datasets.shifts import training_sets
from irm_core.datasets.shifts.groups import Groups
from irm_core.datasets.shifts.pairing import grouping
from irm_core.datasets.tabular import arrays
from irm_core.datasets.tabular.rows import AN_ID, Rows, rows_of
from irm_core.tables import listed, read_table

if TYPE_CHECKING:
    from irm_core.datasets.tabular.encoding import Encoder


@dataclass(frozen=True)
class Fitted:
    encoder: "Encoder"
    treatments: dict[str, str]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Prepared:
    rows: Rows

    @cached_property
    def domains(self) -> dict[str, dict[str, list[int]]]:
        labelling, order = self.rows.labelling, self._scrambled()
        order = order[labelling.labels.codes[order].argsort(kind="stable")]
        found = {}
        for code, name in enumerate(labelling.groups.names):
            own = order[labelling.groups.codes[order] == code].tolist()
            if len(own) < len(SPLITS):
                raise InputError(
                    f"The environment {name!r} has too few rows ({len(own)}). It needs at least "
                    f"{len(SPLITS)}: for training, validation and testing."
                )
            marks = labelling.splits and map(labelling.splits.__getitem__, own)
            found[name] = holding_out.split_up(own, marks)
        return found

    @cached_property
    def groups(self) -> Groups[int]:
        return grouping(
            self.rows.labelling, {row: row for row in self._scrambled().tolist()}, "row"
        )

    @lru_cache(maxsize=6)  # noqa: B019 (`_prepared` keeps as many alive)
    def fitted(self, held_out: str | None) -> Fitted:
        from irm_core.datasets.tabular import encoding
        from irm_core.datasets.tabular.giveaways import giveaways

        if self.rows.labelling.has_domains:
            holding_out.sizes(self.domains, held_out)  # refuses a choice that leaves no rows
            parts = [own[TRAIN] for name, own in self.domains.items() if name != held_out]
        else:
            parts = list(self.groups.files[TRAIN].values())
        training = np.sort(np.concatenate([np.array(part, np.int64) for part in parts]))
        encoder, treatments = encoding.fit(self.rows, training)
        warnings = list(giveaways(self.rows, encoder, training))
        if ids := [name for name, treatment in treatments.items() if treatment.startswith(AN_ID)]:
            warnings.append(f"Left out as {'ids' if len(ids) > 1 else 'an id'}: {listed(ids)}.")
        return Fitted(encoder, treatments, tuple(warnings))

    def notes(self, held_out: str | None) -> tuple[str, ...]:
        labelling = self.rows.labelling
        own = () if labelling.has_domains else self.groups.notes
        return (*self.fitted(held_out).warnings, *labelling.notes, *own)

    def load(self, config: Task, device: "torch.device") -> Data:
        from irm_core.datasets.images.assembly import data_of

        encoder = self.fitted(config.held_out).encoder
        for warning in self.fitted(config.held_out).warnings:
            warn_once(warning)

        def environment(examples: Examples) -> Environment:
            rows, labels = np.array(examples).T
            inputs = torch.from_numpy(encoder.inputs(self.rows.numbers, self.rows.words, rows))
            own = TensorEnvironment(inputs.to(device), torch.tensor(labels, device=device))
            if inputs.dim() > 2:
                own.rows_at_once = max(1, 3_000_000 // inputs[0].numel())
            return own

        data = data_of(config, self._arrangement(config), environment, encoder.input_shape)
        is_numeric = encoder.means and not (encoder.categories or encoder.texts)
        scaling = torch.tensor([encoder.means, encoder.factors]) if is_numeric else None
        return replace(data, scaling=scaling, encoder=encoder.to_json())

    def _arrangement(self, config: Task) -> Arrangement:
        labelling, notes = self.rows.labelling, self.notes(config.held_out)
        if not labelling.has_domains:
            attributes = labelling.groups.codes.tolist()
            return training_sets.arrangement(self.groups, config, int, attributes, notes)
        labels, names = labelling.labels.codes.tolist(), labelling.labels.names
        return holding_out.arrangement(
            self.domains, config.held_out, lambda row: (row, labels[row]), names, notes
        )

    def _scrambled(self) -> "np.ndarray[tuple[int, ...], np.dtype[np.int64]]":
        """No seed changes it. RandomState, unlike a Generator, is the same in every version."""
        return np.random.RandomState(0).permutation(len(self.rows))


def prepared(path: Path, reading: Reading) -> Prepared:
    is_arrays = bool(index := mark(path / arrays.INDEX_FILE))
    found = _prepared(path, is_arrays, index or mark(path), reading)
    if isinstance(found, str):
        raise InputError(found)
    return found


@lru_cache(maxsize=6)
def _prepared(path: Path, is_arrays: bool, _mark: str, reading: Reading) -> Prepared | str:
    """A refusal is remembered too, since one page asks many times."""
    try:
        if is_arrays:
            return Prepared(arrays.read(path, reading))
        table = read_table(path, reading.expected(), sheet=reading.sheet, encoding=reading.encoding)
        return Prepared(rows_of(table, reading))
    except InputError as error:
        return str(error)
