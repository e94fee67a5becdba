"""Turning rows into inputs. What is learned for that comes from training rows alone.

scikit-learn's fitted objects can be stored only as pickles, so their figures are kept instead.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import StandardScaler

from irm_core.common import InputError, IrmLabError
from irm_core.datasets.tabular import texts
from irm_core.datasets.tabular.rows import Indices, Rows, in_parts
from irm_core.datasets.tabular.selection import Selection
from irm_core.models.backbones import NAMED
from irm_core.progress import Observer

HASHED_WIDTH = 256
MAX_INPUT_GB = 4

Words = Mapping[str, Sequence[str]]
Features = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Encoder:
    """A run keeps its own, and so its reading. One that 6457fde stored has the defaults."""

    label_names: Sequence[str]
    shape: Sequence[int]
    """Of one row's numbers."""
    number_names: Sequence[str]
    date_formats: Mapping[str, str]
    means: Sequence[float]
    factors: Sequence[float]
    """Zero for a column that is left out, or that never varies in training."""
    categories: Words
    texts: Sequence[str]
    """Without a vocabulary or a backbone, a text's words are hashed."""
    fills: Sequence[float] = (0.0,)
    """The input for a missing number."""
    notations: Mapping[str, Sequence[str]] | None = None
    """Without them, numbers have no units or thousands marks."""
    vocabularies: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    backbone: str = ""
    backbone_hash: str = ""

    @property
    def input_shape(self) -> tuple[int, ...]:
        words = sum(map(len, self.categories.values())) + sum(map(self.width_of, self.texts))
        return (self.shape[0] + words, *self.shape[1:])

    def spans(self, *, with_texts: bool = True) -> dict[str, range]:
        """Each column's places among the inputs. Numbers without names go by their places."""
        numbers = self.number_names or map(str, range(len(self.means)))
        widths = dict.fromkeys(numbers, 1) | {n: len(own) for n, own in self.categories.items()}
        widths |= {name: self.width_of(name) for name in self.texts if with_texts}
        edges = pairwise(accumulate(widths.values(), initial=0))
        return {name: range(*ends) for name, ends in zip(widths, edges, strict=True)}

    def width_of(self, text: str) -> int:
        if self.backbone:
            return NAMED[self.backbone].text_features
        return len(self.vocabularies[text]) if self.vocabularies else HASHED_WIDTH

    def features(self, words: Words, device: torch.device, observer: Observer) -> Features:
        """Of each column of free text, if a backbone reads them."""
        if not self.backbone:
            return {}
        if (hub := NAMED[self.backbone]).hash() != self.backbone_hash:
            raise IrmLabError(
                f"This run used other weights for {hub.name} than those in the data folder."
            )
        return {name: texts.features(words[name], hub, device, observer) for name in self.texts}

    def inputs(
        self, numbers: NDArray[Any], words: Words, features: Features, rows: Indices
    ) -> NDArray[np.float32]:
        found = np.empty((len(rows), *self.input_shape), np.float32)
        for start, part in in_parts(rows, found[:1].size):
            cells = {name: [words[name][row] for row in part.tolist()] for name in words}
            blocks = [self._scaled(numbers[part])]
            blocks += [_one_hot(cells[name], values) for name, values in self.categories.items()]
            blocks += [
                features[name][part] if features else self._counted(name, cells[name])
                for name in self.texts
            ]
            found[start : start + len(part)] = np.concatenate(blocks, axis=1)
        return found

    def _scaled(self, numbers: NDArray[Any]) -> NDArray[Any]:
        if numbers.ndim > 2:
            return numbers / np.float32(255) if numbers.dtype == np.uint8 else numbers
        scaled = (numbers - np.array(self.means)) * np.array(self.factors)
        return np.where(np.isnan(scaled), self.fills, scaled)

    def _counted(self, name: str, cells: Sequence[str]) -> NDArray[np.float64]:
        if self.vocabularies:
            return texts.weighted_words(cells, self.vocabularies[name])
        counter = HashingVectorizer(n_features=HASHED_WIDTH, alternate_sign=False)
        return counter.transform(cells).toarray()

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def _one_hot(cells: Sequence[str], values: Sequence[str]) -> NDArray[np.bool_]:
    places = {value: place for place, value in enumerate(values)}
    return np.array([[places.get(cell, -1)] for cell in cells]) == np.arange(len(values))


def fit(rows: Rows, selection: Selection, *, scaled: bool, backbone: str | None) -> Encoder:
    means, factors = _scaling(rows.numbers, selection.training)
    factors[[title in selection.copies for title in rows.titles]] = 0
    # Days since 1970 are not the user's own numbers, and are always scaled.
    is_raw = np.array([not scaled and name not in rows.date_formats for name in rows.titles], bool)
    fills = means * is_raw * (factors > 0)
    means[is_raw], factors[is_raw] = 0, factors[is_raw] > 0

    trained = {n: [rows.words[n][row] for row in selection.training] for n in selection.texts}
    found = {} if backbone else {name: texts.vocabulary(own) for name, own in trained.items()}
    encoder = Encoder(
        rows.labelling.labels.names,
        rows.numbers.shape[1:],
        rows.number_names,
        rows.date_formats,
        means.tolist(),
        factors.tolist(),
        selection.categories,
        [name for name in selection.texts if backbone or found[name]],
        fills.tolist(),
        rows.notations,
        found,
        backbone or "",
        NAMED[backbone].hash() if backbone else "",
    )
    _check_size(rows, encoder)
    return encoder


def _scaling(numbers: NDArray[Any], training: Indices) -> tuple[NDArray[Any], NDArray[Any]]:
    if numbers.ndim > 2 or not numbers.shape[1]:
        return np.empty(0), np.empty(0)
    scaler = StandardScaler()
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may be empty in these rows
        for _, part in in_parts(training, numbers.shape[1]):
            scaler.partial_fit(numbers[part].astype(np.float64))
    # scikit-learn gives a constant column the scale 1, whatever rounding made of its variance.
    varies = np.isclose(scaler.scale_**2, scaler.var_, atol=0)
    return np.nan_to_num(scaler.mean_), np.where(varies, 1 / scaler.scale_, 0)


def _check_size(rows: Rows, encoder: Encoder) -> None:
    if rows.numbers.ndim == 2 and not (any(encoder.factors) or encoder.categories or encoder.texts):
        raise InputError(f"{rows.source} has no column left that varies and could be a feature.")
    if rows.words and (size := 4e-9 * len(rows) * encoder.input_shape[0]) > MAX_INPUT_GB:
        raise InputError(
            f"{rows.source} gives {len(rows):,} rows of {encoder.input_shape[0]:,} inputs, or "
            f"{size:.0f} GB; the limit is {MAX_INPUT_GB} GB. Drop some columns of words."
        )
