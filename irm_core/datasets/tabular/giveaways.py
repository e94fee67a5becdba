"""Finding a column that tells the label, or the environment, all by itself."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from irm_core.common import checks
from irm_core.datasets.tabular.encoding import Encoder
from irm_core.datasets.tabular.rows import Indices, Rows

TELLING = 0.98
_ROWS_TRIED = 2_000
_LEAST_OF_A_CLASS = 5
_MOST_COLUMNS = 300


def giveaways(rows: Rows, encoder: Encoder, training: Indices) -> Iterator[str]:
    """A note for each such column. It stays a feature, since it may be a fair one."""
    if len(rows.number_names) > _MOST_COLUMNS:  # embeddings
        return
    group = "environment" if rows.labelling.has_domains else "attribute"
    named = set()
    for role, values in (("label", rows.labelling.labels), (group, rows.labelling.groups)):
        tried = _of_each_class(values.codes, training)
        if len(np.unique(answers := values.codes[tried])) < 2:
            continue
        columns = {name: rows.numbers[tried, i] for i, name in enumerate(rows.number_names)}
        for name in encoder.categories:
            columns[name] = _as_usual_answer([rows.words[name][row] for row in tried], answers)
        for name, column in columns.items():
            if name not in named and _share_told(column, answers) >= TELLING:
                named.add(name)
                yield (
                    f"Column {checks.shown(name)} alone gives the {role} away in the training "
                    f"rows. If the model must not see it, leave it out "
                    f"(--drop {checks.shown(name)})."
                )


def _of_each_class(codes: Indices, training: Indices) -> Indices:
    classes = [training[codes[training] == code] for code in np.unique(codes[training])]
    most = max(_ROWS_TRIED // len(classes), _LEAST_OF_A_CLASS)
    enough = [own[:: -(-len(own) // most)] for own in classes if len(own) >= _LEAST_OF_A_CLASS]
    return np.concatenate([training[:0], *enough])


def _as_usual_answer(words: list[str], answers: Indices) -> NDArray[np.float64]:
    """A word that occurs once would tell its own row, and so counts as missing."""
    _, codes, sizes = np.unique(words, return_inverse=True, return_counts=True)
    counts = np.zeros((len(sizes), answers.max() + 1))
    np.add.at(counts, (codes, answers), 1)
    return np.where(sizes[codes] > 1, counts.argmax(axis=1)[codes], np.nan)


def _share_told(column: NDArray[np.float64], answers: Indices) -> float:
    classes = np.unique(answers)
    tree = DecisionTreeClassifier(
        max_leaf_nodes=len(classes), class_weight="balanced", random_state=0
    )
    right = tree.fit(column[:, None], answers).predict(column[:, None]) == answers
    return float(np.mean([right[answers == code].mean() for code in classes]))
