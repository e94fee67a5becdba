"""Finding a column that tells the label, or the environment, all by itself."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from irm_core.common import checks
from irm_core.common.lazy import Floats
from irm_core.datasets.tabular.rows import Indices, Rows
from irm_core.datasets.tabular.selection import Selection, coded

TELLS_THE_LABEL, TELLS_THE_GROUP = 0.9, 0.98
_ROWS_TRIED = 2_000
_LEAST_OF_A_CLASS = 5
_MOST_NOTES = 5
# Of the variance of its ranks, the classes explain more than this in any column that tells them.
_WORTH_A_TREE = 0.2


def giveaways(rows: Rows, selection: Selection) -> list[str]:
    """A note for each such column. It stays a feature, since it may be a fair one."""
    labelling, notes = rows.labelling, dict[str, str]()
    group = "environment" if labelling.has_domains else "attribute"
    for role, values, least in (
        ("label", labelling.labels, TELLS_THE_LABEL),
        (group, labelling.groups, TELLS_THE_GROUP),
    ):
        tried = _of_each_class(values.codes, selection.training)
        answers = np.unique(values.codes[tried], return_inverse=True)[1]
        if not answers.any():
            continue
        for name, subject, column in _views(rows, selection, tried, answers):
            if name not in notes and (share := _share_told(column, answers)) >= least:
                how = "of the arrays" if rows.arrays_hash else f"(--drop {checks.shown(name)})"
                notes[name] = (
                    f"{subject.format(checks.shown(name))} gives the {role} away in {share:.0%} "
                    "of the training rows. If it is not known in time, or the model must not see "
                    f"it, leave it out {how}."
                )
    more = f"{len(notes) - _MOST_NOTES:,} more of the columns do the same."
    return list(notes.values())[:_MOST_NOTES] + [more] * (len(notes) > _MOST_NOTES)


def _views(
    rows: Rows, selection: Selection, tried: Indices, answers: Indices
) -> Iterator[tuple[str, str, Floats]]:
    """Each column's name, what is said of it, and values on which a threshold may tell."""
    columns = dict(zip(rows.titles, rows.numbers[tried].T, strict=True)) if rows.titles else {}
    for name in (*selection.categories, *selection.texts):
        columns[name] = coded([rows.words[name][row] for row in tried.tolist()])
    for name, values in columns.items():
        if name in selection.copies:
            continue
        if (gaps := np.isnan(values)).any():
            yield name, "Whether column {} is filled", gaps.astype(np.float64)
        if name in selection.categories:
            yield name, "Column {} alone", _as_usual_answer(np.nan_to_num(values, nan=-1), answers)
        elif name not in selection.texts:
            for end in (-np.inf, np.inf)[: 1 + gaps.any()]:
                yield name, "Column {} alone", np.where(gaps, end, values)


def _of_each_class(codes: Indices, training: Indices) -> Indices:
    classes = [training[codes[training] == code] for code in np.unique(codes[training])]
    most = max(_ROWS_TRIED // len(classes), _LEAST_OF_A_CLASS)
    enough = [own[:: -(-len(own) // most)] for own in classes if len(own) >= _LEAST_OF_A_CLASS]
    return np.concatenate([training[:0], *enough])


def _as_usual_answer(words: Floats, answers: Indices) -> Floats:
    """A word that occurs once would tell its own row, and so gets no answer."""
    _, codes, sizes = np.unique(words, return_inverse=True, return_counts=True)
    shares = np.zeros((len(sizes), answers.max() + 1))
    np.add.at(shares, (codes, answers), 1 / np.bincount(answers)[answers])
    return np.where(sizes[codes] > 1, shares.argmax(axis=1)[codes], -1)


def _share_told(column: Floats, answers: Indices) -> float:
    """With every class counted equally."""
    ranks, sizes = rankdata(column), np.bincount(answers)
    means = np.bincount(answers, ranks) / sizes
    within = np.mean(np.bincount(answers, (ranks - means[answers]) ** 2) / sizes)
    if means.var() <= _WORTH_A_TREE * (means.var() + within):
        return 0.0
    tree = DecisionTreeClassifier(
        max_leaf_nodes=len(sizes), class_weight="balanced", random_state=0
    )
    right = tree.fit(ranks[:, None], answers).predict(ranks[:, None]) == answers
    return float(np.mean(np.bincount(answers, right) / sizes))
