import random
from itertools import product

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, count
from scipy.stats import fisher_exact
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from benchmarks.verdicts import share_uneven
from irm_core.scores import contrasts
from irm_core.scores.cells import Cell, with_label_noise
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore, ShiftScore
from tests.records import scored


@pytest.mark.parametrize("seed", range(6))
def test_figures_equal_fairlearn_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    classes, rows = 2 + seed % 3, 600
    label = rng.choice(classes, rows, p=rng.dirichlet([4] * classes))
    group = rng.integers(classes, size=rows)
    answer = np.where(rng.random(rows) < 0.7, label, group)
    cells = []
    for y, g in product(range(classes), repeat=2):
        here = (label == y) & (group == g)
        cells.append(Cell(str(y), str(g), int((answer[here] == y).sum()), int(here.sum()), y == g))
    frame = MetricFrame(
        metrics={"acc": accuracy_score, "rows": count},
        y_true=label,
        y_pred=answer,
        sensitive_features={"label": label, "group": group},
    )
    for kind in (ShiftScore, DomainScore):
        summary = scored(kind.of_counts(Counts(tuple(cells)))).summary()
        for name in ("acc", "rows"):
            assert [c[name] for c in summary["cells"]] == pytest.approx(list(frame.by_group[name]))
        assert summary["worst_group_acc"] == pytest.approx(frame.group_min()["acc"])
        assert summary["balanced_acc"] == pytest.approx(balanced_accuracy_score(label, answer))


def test_cells_by_noisy_label_equal_those_of_labels_that_were_really_flipped():
    rng = np.random.default_rng(0)
    label = np.tile(rng.random(200_000) < 0.3, 2)
    colour = np.repeat([False, True], 200_000)
    answer = np.where(rng.random(len(label)) < 0.6, label, colour)

    def counted(labels):
        masks = {(y, c): (labels == y) & (colour == c) for y, c in product([0, 1], repeat=2)}
        return [
            Cell(str(y), str(c), int((answer[here] == y).sum()), int(here.sum()), y == c)
            for (y, c), here in masks.items()
        ]

    flipped = counted(label ^ (rng.random(len(label)) < 0.25))
    for expected, seen in zip(with_label_noise(counted(label), 0.25), flipped, strict=True):
        assert expected.acc == pytest.approx(seen.acc, abs=0.006)
        assert expected.rows == pytest.approx(seen.rows, rel=0.01)


def test_the_exact_test_equals_scipy():
    rng = random.Random(0)
    for _ in range(50):
        n, m = rng.randint(1, 300), rng.randint(1, 300)
        (a, n), (b, m) = sorted(
            [(rng.randint(0, n), n), (rng.randint(0, m), m)], key=lambda t: -t[0] / t[1]
        )
        expected = fisher_exact([[a, n - a], [b, m - b]], alternative="greater").pvalue
        assert contrasts.fisher_tail(a, n, b, m) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (2, 4), (10, 4), (100, 2), (2, 100)])
def test_equal_cells_are_seldom_called_uneven(shape):
    mixed = np.random.default_rng(1).integers(1, 300, shape)
    trials = 600 if np.prod(shape) < 10 else 150
    for acc, rows in product([0.5, 0.9], [8, 100, mixed]):
        assert share_uneven(np.full(shape, acc), rows, trials) <= 0.05


@pytest.mark.parametrize("shape", [(2, 4), (4, 2)])
@pytest.mark.parametrize("best", [0.625, 0.8, 0.95])
def test_25_points_between_two_of_eight_cells_are_found(shape, best):
    accuracies = np.full(shape, best - 0.125)
    accuracies[0, :2] = best, best - 0.25
    assert share_uneven(accuracies, 200, 300) >= 0.9
