"""A trained run's answers for new rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from irm_core.common import InputError
from irm_core.datasets.tabular import arrays, dates
from irm_core.datasets.tabular.encoding import Encoder
from irm_core.datasets.tabular.rows import in_parts, numbers_of, stacked, words_of
from irm_core.models import building
from irm_core.tables import read_table


@torch.no_grad()
def predictions(architecture: Mapping[str, Any], weights: Path, new: Any) -> pd.DataFrame:
    stored = building.read(architecture, weights)
    if not stored.encoder:
        raise InputError("Only a run on a table or on arrays predicts rows. Use load_model().")
    encoder = Encoder.from_json(stored.encoder)
    numbers, words = _values(encoder, new)
    parts = in_parts(np.arange(len(numbers)), int(np.prod(encoder.input_shape)))
    inputs = (torch.from_numpy(encoder.inputs(numbers, words, part)) for _, part in parts)
    logits = torch.cat(list(map(stored.network, inputs)))
    if logits.shape[1] == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
    columns = [f"probability_{name}" for name in encoder.label_names]
    index = new.index if isinstance(new, pd.DataFrame) else None
    found = pd.DataFrame(logits.softmax(dim=1).numpy(), index, columns)
    found.insert(0, "prediction", _as_given(list(encoder.label_names))[logits.argmax(dim=1)])
    return found


def _values(encoder: Encoder, new: Any) -> tuple[NDArray[Any], dict[str, list[str]]]:
    word_columns = [*encoder.categories, *encoder.texts]
    has_names = bool(encoder.number_names or word_columns)
    if has_names and (word_columns or isinstance(new, pd.DataFrame | str | Path)):
        table = read_table(new, [*encoder.number_names, *word_columns])
        columns = []
        for name, factor in zip(encoder.number_names, encoder.factors, strict=True):
            if not factor:
                columns.append(np.zeros(len(table)))
            elif form := encoder.date_formats.get(name):
                columns.append(dates.days(table.column(name), form))
            else:
                columns.append(numbers_of(table.column(name)))
        return stacked(columns, len(table)), {n: words_of(table.column(n)) for n in word_columns}
    numbers = arrays.as_numbers(new)
    if numbers.shape[1:] != tuple(encoder.shape):
        raise InputError(
            f"This run takes rows of shape {tuple(encoder.shape)}; got {numbers.shape[1:]}."
        )
    return numbers, {}


def _as_given(names: list[str]) -> NDArray[Any]:
    """Labels that were whole numbers or switches come back as such, and so compare equal."""
    if {name.lower() for name in names} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in names])
    if all(name.removeprefix("-").isdecimal() for name in names):
        return np.array(list(map(int, names)))
    return np.array(names, object)
