"""A trained run's answers for new rows."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from irm_core.common import InputError, checks, plurals
from irm_core.datasets.tabular import arrays, dates, kinds, quantities
from irm_core.datasets.tabular.encoding import Encoder, Words
from irm_core.datasets.tabular.rows import in_parts, stacked
from irm_core.datasets.tabular.selection import MOST_VALUES
from irm_core.models import building
from irm_core.progress import ignore
from irm_core.tables import Column, Table, ids, listed, read_table

logger = logging.getLogger(__name__)


@torch.no_grad()
def predictions(
    architecture: Mapping[str, Any], weights: Path, new: Any, *, with_ids: bool = False
) -> pd.DataFrame:
    stored = building.read(architecture, weights)
    if not stored.encoder:
        raise InputError("Only a run on a table or on arrays predicts rows. Use load_model().")
    encoder = Encoder.from_json(stored.encoder)
    table = _table(encoder, new)
    left_out = stored.network.architecture.left_out
    numbers, words = _values(encoder, table, left_out) if table else (_array(encoder, new), {})
    features = encoder.features(words, torch.device("cpu"), ignore)
    parts = in_parts(np.arange(len(numbers)), int(np.prod(encoder.input_shape)))
    inputs = (torch.from_numpy(encoder.inputs(numbers, words, features, own)) for _, own in parts)
    logits = torch.cat(list(map(stored.network, inputs)))
    if logits.shape[1] == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
    columns = [f"probability_{name}" for name in encoder.label_names]
    index = new.index if isinstance(new, pd.DataFrame) else None
    found = pd.DataFrame(logits.softmax(dim=1).numpy(), index, columns)
    found.insert(0, "prediction", _as_given(list(encoder.label_names))[logits.argmax(dim=1)])
    if with_ids:
        named = (table and _ids(table, encoder)) or {"row": range(1, len(found) + 1)}
        for place, (name, cells) in enumerate(named.items()):
            found.insert(place, f"given_{name}" if name in found else name, list(cells))
    found.attrs["unseen"] = _unseen(encoder.categories, words)
    return found


def _table(encoder: Encoder, new: Any) -> Table | None:
    words = [*encoder.categories, *encoder.texts]
    if words or (encoder.number_names and isinstance(new, pd.DataFrame | str | Path | Table)):
        return read_table(new, [*encoder.number_names, *words])
    return None


def _values(encoder: Encoder, table: Table, left_out: Sequence[str]) -> tuple[NDArray[Any], Words]:
    """A column that has no say need not be there."""
    columns = [
        _numbers(table.column(name), name, encoder)
        if factor and name not in left_out
        else np.zeros(len(table))
        for name, factor in zip(encoder.number_names, encoder.factors, strict=True)
    ]
    words = {
        name: [""] * len(table) if name in left_out else kinds.words_of(table.column(name))
        for name in (*encoder.categories, *encoder.texts)
    }
    return stacked(columns, len(table)), words


def _ids(table: Table, encoder: Encoder) -> Mapping[str, Sequence[Any]]:
    """The columns with an id's name, and those that are no input and differ in every row."""
    inputs = set(map(table.find, encoder.spans()))
    return {
        column.name: column.cells
        for column in map(table.column, dict.fromkeys(table.names))
        if ids.has_id_name(column.name) or (column.name not in inputs and _names_rows(column))
    }


def _names_rows(column: Column) -> bool:
    is_varied = len(column.counts) == len(column.cells) or ids.are_mostly_different(
        Counter(column.counts)
    )
    return ids.may_be_key(column.name) or (is_varied and not column.is_mostly_fractions())


def _array(encoder: Encoder, new: Any) -> NDArray[Any]:
    numbers = arrays.as_numbers(new)
    if numbers.shape[1:] != tuple(encoder.shape):
        raise InputError(
            f"This run takes rows of shape {tuple(encoder.shape)}; got {numbers.shape[1:]}."
        )
    return numbers


def _numbers(column: Column, name: str, encoder: Encoder) -> NDArray[np.float64]:
    form = encoder.date_formats.get(name)
    if encoder.notations is None:
        return dates.days(column, form) if form else column.numbers(allow_missing=True)
    if form:
        dates.check_centuries(column)
        return dates.days(column, form)
    return quantities.read(column, quantities.Notation(*encoder.notations.get(name, ())))[0]


def _unseen(categories: Words, words: Words) -> dict[str, int]:
    """For each column, how many rows have a value for which the model has no input."""
    counts = {}
    for name, values in categories.items():
        known = {*values, ""}
        if others := [word for word in words[name] if word not in known]:
            counts[name] = len(others)
            logger.warning(
                "Column %s has values that training never saw%s in %s: %s. They count as missing.",
                checks.shown(name),
                ", or saw too rarely," * (len(values) == MOST_VALUES),
                plurals.count(len(others), "row"),
                listed(list(dict.fromkeys(others))),
            )
    return counts


def _as_given(names: list[str]) -> NDArray[Any]:
    """Labels that were whole numbers or switches come back as such, and so compare equal."""
    if {name.lower() for name in names} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in names])
    if all(name.removeprefix("-").isdecimal() for name in names):
        return np.array(list(map(int, names)))
    return np.array(names, object)
