"""The accuracy targets of the quick preset, on test images and seeds that tuning never used."""

from collections.abc import Iterator
from statistics import fmean, median

from benchmarks.measuring import Figure
from irm_core import RunConfig, train

SEEDS = range(5)

# Method, training β: least average, greatest gap, in percent.
TARGETS: dict[tuple[str, tuple[float, ...]], tuple[float | None, float | None]] = {
    ("erm", (0.1, 0.2)): (None, None),
    ("grayscale", (0.1, 0.2)): (72, None),
    ("irmv1", (0.1, 0.2)): (67.5, 5),
    ("irmv0", (0.1, 0.2)): (67.5, 5),
    ("irm-game", (0.1, 0.2)): (64, 12),
    ("rex", (0.1, 0.2)): (67.5, 5),
    ("birm", (0.1, 0.2)): (67.5, 5),
    ("sparse-irm", (0.1, 0.2)): (67.5, 5),
    ("fishr", (0.1, 0.2)): (67.5, 5),
    ("bloc-irm", (0.1, 0.2)): (67.5, 5),
    ("groupdro", (0.1, 0.2)): (None, None),
    ("rebalance", (0.1, 0.2)): (71.5, 1.5),
    ("bloc-irm", (0.1, 0.15)): (66, None),
    ("bloc-irm", (0.1, 0.15, 0.2)): (66, None),
}
LEAST_ERM_GAP = 80


def accuracy() -> Iterator[Figure]:
    """The runs go to the usual store, so this resumes."""
    for (method, betas), (least_average, greatest_gap) in TARGETS.items():
        runs = [train(RunConfig(method=method, train_betas=betas, seed=seed)) for seed in SEEDS]
        name = f"{method} at β = {', '.join(map(str, betas))}"
        average, gap = fmean(run.avg_acc for run in runs), fmean(run.acc_gap for run in runs)
        least_gap = LEAST_ERM_GAP if method == "erm" else None
        yield Figure(f"{name}: average", 100 * average, "%", at_least=least_average)
        yield Figure(f"{name}: gap", 100 * gap, "points", least_gap, greatest_gap)
        yield Figure(f"{name}: a run", median(run.train_seconds for run in runs), "s")
