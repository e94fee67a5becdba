"""Turning rows into inputs. What is learned for that comes from training rows alone.

scikit-learn's fitted objects can be stored only as pickles, so their figures are kept instead.
"""

import dataclasses
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from irm_core.common import InputError
from irm_core.datasets.tabular.rows import AN_ID, Indices, Rows, in_parts
from irm_core.tables import ids

MOST_VALUES = 100
TEXT_WIDTH = 256
MAX_INPUT_GB = 4


@dataclass(frozen=True)
class Encoder:
    label_names: Sequence[str]
    shape: Sequence[int]
    """Of one row's numbers."""
    number_names: Sequence[str]
    date_formats: Mapping[str, str]
    means: Sequence[float]
    factors: Sequence[float]
    """Zero for a column that never varies in training, about which a network learns nothing."""
    categories: Mapping[str, Sequence[str]]
    texts: Sequence[str]

    @property
    def input_shape(self) -> tuple[int, ...]:
        words = sum(map(len, self.categories.values())) + TEXT_WIDTH * len(self.texts)
        return (self.shape[0] + words, *self.shape[1:])

    def inputs(
        self, numbers: NDArray[Any], words: Mapping[str, Sequence[str]], rows: Indices
    ) -> NDArray[np.float32]:
        found = np.empty((len(rows), *self.input_shape), np.float32)
        for start, part in in_parts(rows, found[:1].size):
            blocks = [self._scaled(numbers[part])]
            for name, values in self.categories.items():
                cells = np.array([[words[name][row]] for row in part.tolist()], object)
                encoder = OneHotEncoder(categories=[list(values)], handle_unknown="ignore")
                blocks.append(encoder.fit_transform(cells).toarray())
            for name in self.texts:
                counter = HashingVectorizer(n_features=TEXT_WIDTH, alternate_sign=False)
                blocks.append(counter.transform([words[name][row] for row in part]).toarray())
            found[start : start + len(part)] = np.concatenate(blocks, axis=1)
        return found

    def _scaled(self, numbers: NDArray[Any]) -> NDArray[Any]:
        if numbers.ndim > 2:
            return numbers / np.float32(255) if numbers.dtype == np.uint8 else numbers
        scaled = (numbers - np.array(self.means)) * np.array(self.factors)
        scaled[np.isnan(scaled)] = 0
        return scaled

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def fit(rows: Rows, training: Indices) -> tuple[Encoder, dict[str, str]]:
    """The encoder, and what it does with each named column."""
    means, factors = _scaling(rows.numbers, training)
    treatments = dict(rows.left_out)
    for place, name in enumerate(rows.number_names):
        gaps = int(np.isnan(rows.numbers[:, place]).sum())
        treatments[name] = (
            "dates, as scaled days" if name in rows.date_formats else "numbers, scaled"
        )
        treatments[name] += f"; {gaps:,} missing, filled with the training mean" * bool(gaps)
        if not factors[place]:
            treatments[name] = "has no effect, because it never varies in the training rows"

    categories, texts = {}, []
    for name, words in rows.words.items():
        counts = Counter(filter(None, map(words.__getitem__, training.tolist())))
        is_varied = ids.are_mostly_different(counts)
        is_long = sum(value.count(" ") for value in counts) >= 2 * len(counts)
        if is_long and (is_varied or len(counts) > MOST_VALUES):
            texts.append(name)
            treatments[name] = f"free text, as counts of words in {TEXT_WIDTH} inputs"
        elif is_varied:
            treatments[name] = f"{AN_ID}: most rows have a value of their own"
        elif not counts or list(counts.values()) == [len(training)]:
            treatments[name] = "has no effect, because it never varies in the training rows"
        else:
            categories[name] = sorted(value for value, _ in counts.most_common(MOST_VALUES))
            treatments[name] = _described(categories[name], words)

    shape, labels = rows.numbers.shape[1:], rows.labelling.labels.names
    numeric = rows.number_names, rows.date_formats, means, factors
    encoder = Encoder(labels, shape, *numeric, categories, texts)
    _check_size(rows, encoder)
    return encoder, {name: treatments[name] for name in rows.order}


def _scaling(numbers: NDArray[Any], training: Indices) -> tuple[list[float], list[float]]:
    if numbers.ndim > 2 or not numbers.shape[1]:
        return [], []
    scaler = StandardScaler()
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may be empty in these rows
        for _, part in in_parts(training, numbers.shape[1]):
            scaler.partial_fit(numbers[part].astype(np.float64))
    # scikit-learn gives a constant column the scale 1, whatever rounding made of its variance.
    varies = np.isclose(scaler.scale_**2, scaler.var_, atol=0)
    return np.nan_to_num(scaler.mean_).tolist(), np.where(varies, 1 / scaler.scale_, 0).tolist()


def _described(values: Sequence[str], words: Sequence[str]) -> str:
    known = {*values, ""}
    others = sum(word not in known for word in words)
    text = f"words, with an input for each of {len(values)} values"
    text += f"; {words.count(''):,} missing" * ("" in words)
    return text + f"; {others:,} unseen or rare in training, and taken as missing" * bool(others)


def _check_size(rows: Rows, encoder: Encoder) -> None:
    if rows.numbers.ndim == 2 and not (any(encoder.factors) or encoder.categories or encoder.texts):
        raise InputError(f"{rows.source} has no column left that varies and could be a feature.")
    if rows.words and (size := 4e-9 * len(rows) * encoder.input_shape[0]) > MAX_INPUT_GB:
        raise InputError(
            f"{rows.source} gives {len(rows):,} rows of {encoder.input_shape[0]:,} inputs, or "
            f"{size:.0f} GB; the limit is {MAX_INPUT_GB} GB. Drop some columns of words."
        )
