"""How far the verdicts can be trusted. The runs go to the usual store, so this resumes."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmarks.measuring import Figure
from irm_core import RunConfig, train
from irm_core.results.differences import Difference
from irm_core.results.verdicts import meaning
from irm_core.scores import catalogue, contrasts, marks
from irm_core.scores.badges import Grade, grade
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore, Score, ShiftScore
from irm_core.scores.judgement import Judgement

TRIALS = 1_000
SHAPES = ((1, 2), (2, 2), (2, 4), (10, 4), (100, 2), (2, 100))
TILTED = (Grade.LEANS, Grade.FOLLOWS, Grade.LEANS_AGAINST, Grade.OPPOSES, Grade.DIPS, Grade.DROPS)
LEVEL = (Grade.INVARIANT, Grade.NEARLY_INVARIANT, Grade.HOLDS, Grade.NEARLY_HOLDS)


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
    erm = train(RunConfig(method="erm"))
    runs = [train(RunConfig(seed=seed)) for seed in range(10)]
    shared = sum(meaning(run.judgement).colour == meaning(erm.judgement).colour for run in runs)
    yield Figure("seeds of BLOC-IRM with ERM's colour", shared, "of 10", at_most=0)
    yield Figure("BLOC-IRM's largest gap", 100 * max(run.acc_gap for run in runs), "points")


def grades(
    gap: float, rows: int, seeds: int, on_curve: bool, trials: int = TRIALS
) -> Counter[Grade]:
    """Of a model with this true gap. Its seeds share the test rows, and half of their errors."""
    source, found = np.random.default_rng(0), Counter[Grade]()
    places = list(product((0, 1), (0, 1)))
    worse = 0.85 - gap / (0.9 if on_curve else 1)
    true = np.array([0.85 if g == (y if on_curve else 0) else worse for y, g in places])

    def judged(shared: NDArray[np.float64]) -> Judgement:
        luck = np.where(source.random(shared.shape) < 0.5, shared, source.random(shared.shape))
        right = (luck < true[:, None]).sum(axis=1).tolist()
        cells = tuple(
            Cell(str(y), str(g), n, rows, y == g) for (y, g), n in zip(places, right, strict=True)
        )
        return (ShiftScore if on_curve else DomainScore).of_counts(Counts(cells)).judgement

    for _ in range(trials):
        shared = source.random((len(places), rows))
        found[grade(Judgement.over_seeds([judged(shared) for _ in range(seeds)]))] += 1
    return found


def share_called_different(
    rows: int, seeds: int, persistence: float, lead: float = 0.0, trials: int = TRIALS
) -> dict[str, float]:
    """For each figure. `persistence` is the share of a method's answers that no seed changes."""
    source, found = np.random.default_rng(0), Counter[str]()
    measures = [catalogue.HELD_OUT, catalogue.AVERAGE, catalogue.GAP, catalogue.WORST_GROUP]
    cells = np.arange(rows) % 6  # three sites, each with two labels

    def method(difficulty: NDArray[np.float64], lead: float) -> list[list[Score]]:
        own, replicates = np.where(source.random(rows) < 0.5, difficulty, source.random(rows)), []
        for _ in range(seeds):
            luck = np.where(source.random(rows) < persistence, own, source.random(rows))
            right = luck < 0.85 + lead - 0.05 * (cells // 2)
            counted = tuple(
                Cell(str(n % 2), str(n // 2), int(right[cells == n].sum()), int(sum(cells == n)))
                for n in range(6)
            )
            score = DomainScore.of_counts(Counts(counted), held_out="2")
            replicates.append([score, *marks.replicates(score, (2 * cells + right).tolist())])
        return replicates

    for _ in range(trials):
        difficulty = source.random(rows)
        sides = method(difficulty, lead), method(difficulty, 0)
        for measure in measures:
            a, b = ({n: measure.of(own[0]) or 0 for n, own in enumerate(side)} for side in sides)
            ours, theirs = ([own[1:] for own in side] for side in sides)
            difference = Difference.between(a, b, marks.reach(ours, theirs, measure, DEFAULT_GRID))
            found[measure.title] += bool(difference and difference.is_clear)
    return {title: count / trials for title, count in found.items()}


def calibration() -> Iterator[Figure]:
    cases = list(product([10, 50, 250, 1_000], [1, 2, 3, 5], [True, False]))
    for gap, wrong, words in ((0.0, TILTED, "leans or worse"), (0.2, LEVEL, "(nearly) invariant")):
        found = (grades(gap, *case) for case in cases)
        most = max(sum(own[name] for name in wrong) / TRIALS for own in found)
        yield Figure(f"true gap {100 * gap:.0f} called {words}", 100 * most, "%", at_most=5)
    for rows, seeds, persistence in ((150, 5, 0.9), (600, 5, 0.9), (600, 10, 1.0), (600, 3, 0.5)):
        most = max(share_called_different(rows, seeds, persistence).values())
        name = f"equal methods called different, {rows} rows, {seeds} seeds, {persistence:.0%} kept"
        yield Figure(name, 100 * most, "%", at_most=8)
    seen = share_called_different(600, 5, 0.9, lead=0.08)["Average"]
    yield Figure("a lead of 8 points seen, 600 rows, 5 seeds", 100 * seen, "%")
