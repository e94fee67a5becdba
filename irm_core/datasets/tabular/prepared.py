"""A table as a config uses it: read once, split, and with its encoder fitted."""

from copy import copy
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
from irm_core.datasets.caching import digest
from irm_core.datasets.domains import holding_out
from irm_core.datasets.environments import Data, Environment, TensorEnvironment
from irm_core.datasets.images.arrangement import TRAIN, Arrangement, Examples
from irm_core.datasets.labelling import Reading
from irm_core.datasets.shifts import training_sets
from irm_core.datasets.shifts.groups import Groups
from irm_core.datasets.shifts.pairing import grouping
from irm_core.datasets.tabular import arrays
from irm_core.datasets.tabular.rows import Indices, Rows, rows_of
from irm_core.datasets.tabular.selection import Selection, select
from irm_core.models.backbones import weights_notes
from irm_core.progress import Observer
from irm_core.tables import read_table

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
            marks = labelling.splits and map(labelling.splits.__getitem__, own)
            found[name] = holding_out.split_up(own, marks, is_final=bool(labelling.units))
        return found

    @cached_property
    def groups(self) -> Groups[int]:
        return grouping(
            self.rows.labelling, {row: row for row in self._scrambled().tolist()}, "row"
        )

    def held_out(self, config: Task) -> str | None:
        if not self.rows.labelling.has_domains:
            return None
        return config.held_out or holding_out.usual_held_out(self.domains)

    @lru_cache(maxsize=6)  # noqa: B019 (`_prepared` keeps as many alive)
    def selection(self, held_out: str | None) -> Selection:
        if self.rows.labelling.has_domains:
            holding_out.sizes(self.domains, held_out)  # refuses a choice that leaves no rows
            parts = [own[TRAIN] for name, own in self.domains.items() if name != held_out]
        else:
            parts = list(self.groups.files[TRAIN].values())
        return select(self.rows, np.sort(np.concatenate([np.array(p, np.int64) for p in parts])))

    def fingerprint(self, config: Task) -> str:
        selection = self.selection(self.held_out(config))
        if config.backbone and not selection.texts:
            raise InputError(
                f"The backbone reads free text, and {self.rows.source} has none. Leave it out, or "
                "give a column the type text (--types COLUMN=text)."
            )
        chosen = selection.texts, selection.copies
        return digest(self.rows.fingerprint, chosen) if any(chosen) else self.rows.fingerprint

    def fitted(self, config: Task) -> Fitted:
        return self._fitted(self.held_out(config), config.scaling != "none", config.backbone)

    @lru_cache(maxsize=6)  # noqa: B019
    def _fitted(self, held_out: str | None, scaled: bool, backbone: str | None) -> Fitted:
        from irm_core.datasets.tabular import encoding, treatments

        rows, selection = self.rows, self.selection(held_out)
        encoder = encoding.fit(rows, selection, scaled=scaled, backbone=backbone)
        described = treatments.treatments(rows, selection, encoder, scaled)
        return Fitted(encoder, described, treatments.warnings(rows, selection))

    def notes(self, config: Task) -> tuple[str, ...]:
        labelling = self.rows.labelling
        own = () if labelling.has_domains else self.groups.notes
        own += weights_notes(config.backbone) if config.backbone else ()
        return (*self.fitted(config).warnings, *labelling.notes, *self.rows.notes, *own)

    def load(self, config: Task, device: "torch.device", observer: Observer) -> Data:
        from irm_core.datasets.images.assembly import data_of

        encoder, numbers, words = self.fitted(config).encoder, self.rows.numbers, self.rows.words
        for warning in self.fitted(config).warnings:
            warn_once(warning)
        features = encoder.features(words, device, observer)

        def environment(examples: Examples) -> Environment:
            rows, labels = np.array(examples).T
            inputs = torch.from_numpy(encoder.inputs(numbers, words, features, rows))
            own = TensorEnvironment(inputs.to(device), torch.tensor(labels, device=device))
            if inputs.dim() > 2:
                own.rows_at_once = max(1, 3_000_000 // inputs[0].numel())
            return own

        data = data_of(config, self._arrangement(config), environment, encoder.input_shape)
        is_numeric = encoder.means and not (encoder.categories or encoder.texts)
        scaling = torch.tensor([encoder.means, encoder.factors]) if is_numeric else None
        return replace(data, scaling=scaling, encoder=encoder.to_json())

    def _arrangement(self, config: Task) -> Arrangement:
        labelling, notes = self.rows.labelling, self.notes(config)
        units = labelling.units.codes.tolist() if labelling.units else []
        if not labelling.has_domains:
            attributes = labelling.groups.codes.tolist()
            found = training_sets.arrangement(self.groups, config, int, attributes, notes)
            return replace(found, units=units)
        labels, names = labelling.labels.codes.tolist(), labelling.labels.names
        return holding_out.arrangement(
            self.domains, config.held_out, lambda row: (row, labels[row]), names, notes, units
        )

    def _scrambled(self) -> Indices:
        """No seed changes it. RandomState, unlike a Generator, is the same in every version."""
        return np.random.RandomState(0).permutation(len(self.rows))


def prepared(path: Path, reading: Reading) -> Prepared:
    is_arrays = bool(index := mark(path / arrays.INDEX_FILE))
    found = _prepared(path, is_arrays, index or mark(path), reading)
    if isinstance(found, InputError):
        raise copy(found)
    return found


@lru_cache(maxsize=6)
def _prepared(path: Path, is_arrays: bool, _mark: str, reading: Reading) -> Prepared | InputError:
    """A refusal is remembered too, since one page asks many times."""
    try:
        if is_arrays:
            return Prepared(arrays.read(path, reading))
        table = read_table(path, reading.expected(), sheet=reading.sheet, encoding=reading.encoding)
        return Prepared(rows_of(table, reading))
    except InputError as error:
        return copy(error)  # without its traceback, which holds the whole table
