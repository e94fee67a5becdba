"""How far the verdicts can be trusted. The runs go to the usual store, so this resumes."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmarks.measuring import Figure
from irm_core import RunConfig, train
from irm_core.results.verdicts import words
from irm_core.scores import contrasts
from irm_core.scores.cells import Cell

TRIALS = 1_000
SHAPES = ((1, 2), (2, 2), (2, 4), (10, 4), (100, 2), (2, 100))


def share_uneven(
    accuracies: NDArray[np.float64], rows: int | NDArray[np.int64], trials: int = TRIALS
) -> float:
    """`accuracies` has a row for each label, and a column for each group."""
    source, sizes, found = np.random.default_rng(0), np.broadcast_to(rows, accuracies.shape), 0
    for _ in range(trials):
        right = np.ndenumerate(source.binomial(sizes, accuracies))
        cells = [Cell(str(y), str(g), int(n), int(sizes[y, g])) for (y, g), n in right]
        found += contrasts.uneven(cells) is not None
    return found / trials


def uneven() -> Iterator[Figure]:
    for shape in SHAPES:
        mixed = np.random.default_rng(1).integers(1, 300, shape)
        cases = product([0.5, 0.9], [np.full(shape, 8), np.full(shape, 100), mixed])
        most = max(share_uneven(np.full(shape, acc), rows) for acc, rows in cases)
        yield Figure(f"false alarms, {shape[0]}×{shape[1]} cells", 100 * most, "%", at_most=5)
    for shape, best in product([(2, 4), (4, 2)], [0.625, 0.95]):
        accuracies = np.full(shape, best - 0.125)
        accuracies[0, :2] = best, best - 0.25
        name = f"25 points below {best:.1%} found, {shape[0]}×{shape[1]} cells"
        yield Figure(name, 100 * share_uneven(accuracies, 200), "%", at_least=90)


def badges() -> Iterator[Figure]:
    erm = train(RunConfig(method="erm")).score
    runs = [train(RunConfig(seed=seed)) for seed in range(10)]
    theirs = words(erm.judgement if erm else None)
    ours = [words(run.score.judgement if run.score else None) for run in runs]
    shared = sum(own.title == theirs.title or own.colour == theirs.colour for own in ours)
    yield Figure("seeds of BLOC-IRM with ERM's words or colour", shared, "of 10", at_most=0)
    yield Figure("BLOC-IRM's largest gap", 100 * max(run.acc_gap for run in runs), "points")
