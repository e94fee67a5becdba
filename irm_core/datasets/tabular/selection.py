"""Which columns become inputs, and in which form. The training rows alone decide."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from irm_core.common.lazy import Floats
from irm_core.datasets.tabular import kinds
from irm_core.datasets.tabular.rows import Indices, Rows
from irm_core.tables import ids

MOST_VALUES = 100
# In fewer rows than this, a column may match the label by luck.
_LEAST_ROWS = 10
_GLANCE = 50


@dataclass(frozen=True, eq=False)
class Selection:
    training: Indices
    categories: dict[str, list[str]]
    texts: list[str]
    ids: list[str]
    copies: list[str]
    """The label under another name or coding."""


def select(rows: Rows, training: Indices) -> Selection:
    found = Selection(training, {}, [], [], _copies(rows, training))
    for name, words in rows.words.items():
        counts = Counter(filter(None, map(words.__getitem__, training.tolist())))
        if name in found.copies or not counts or list(counts.values()) == [len(training)]:
            continue
        kind = rows.types.get(name) or kind_of_words(counts)
        if kind == kinds.CODE:
            found.categories[name] = sorted(value for value, _ in counts.most_common(MOST_VALUES))
        else:
            (found.texts if kind == kinds.TEXT else found.ids).append(name)
    return found


def kind_of_words(counts: Counter[str]) -> str:
    is_varied = ids.are_mostly_different(counts)
    is_long = sum(value.count(" ") for value in counts) >= 2 * len(counts)
    if is_long and (is_varied or len(counts) > MOST_VALUES):
        return kinds.TEXT
    return kinds.ID if is_varied else kinds.CODE


def _copies(rows: Rows, training: Indices) -> list[str]:
    """Columns with a value of their own for each label, and sets with a flag for each label.

    One that only follows from the label, as milk does from mammal, may be a fair feature.
    """
    labels = np.unique(rows.labelling.labels.codes[training], return_inverse=True)[1]
    copies, flags = [], {}
    for name, values in _candidates(rows, training, labels):
        if name in rows.types or not (own := _for_each_label(values, labels)):
            continue
        counts = Counter(own).most_common()
        if len(counts) == len(own) > 1:
            copies.append(name)
        elif len(counts) == 2 and counts[1][1] == 1:
            flags[name] = own.index(counts[1][0])
    return copies + list(flags) * (len(set(flags.values())) >= int(labels.max()))


def _candidates(rows: Rows, training: Indices, labels: Indices) -> Iterator[tuple[str, Floats]]:
    """A few rows of each label rule out nearly every column of numbers, however many there are."""
    if rows.titles:
        parts = [rows.numbers[training[labels == n][:_GLANCE]] for n in range(labels.max() + 1)]
        low, high = (np.array([f.reduce(own) for own in parts]) for f in (np.fmin, np.fmax))
        for place in np.flatnonzero(~(low < high).any(axis=0) & (low != low[0]).any(axis=0)):
            yield rows.titles[int(place)], rows.numbers[training, place]
    for name, words in rows.words.items():
        yield name, coded([words[row] for row in training.tolist()])


def coded(words: list[str]) -> Floats:
    """A number for each word, and NaN for none."""
    codes = {word: float(code) for code, word in enumerate(dict.fromkeys(words))} | {"": np.nan}
    return np.array([codes[word] for word in words])


def _for_each_label(values: Floats, labels: Indices) -> list[float]:
    """Its one value for each label, if it has that. An empty cell may be a value, or a gap."""
    filled = ~np.isnan(values)
    for known, own in (
        (np.where(filled, values, np.inf), labels),
        (values[filled], labels[filled]),
    ):
        found = np.full(labels.max() + 1, np.nan)
        found[own] = known
        if len(own) >= _LEAST_ROWS and (found[own] == known).all() and not np.isnan(found).any():
            return found.tolist()
    return []
