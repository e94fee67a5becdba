"""The quick preset's accuracy, on test images and seeds that tuning never used.

The runs go to the usual store, so this resumes.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean, median
from typing import Any

from benchmarks.measuring import Figure
from irm_core import Run, RunConfig, datasets, train
from irm_core.config import presets
from irm_core.config.readiness import readiness
from irm_core.config.run_config import SELECTIONS
from irm_core.experiments import tuning
from irm_core.paper.designs import IRM_METHODS

# Method, training β: least average, greatest gap, in percent.
Targets = Mapping[tuple[str, tuple[float, ...]], tuple[float | None, float | None]]

TARGETS: Targets = {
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
LATER_TARGETS: Targets = {
    ("xrm", (0.1, 0.2)): (71.5, 3),
    ("xrm", (0.1, 0.15)): (71.5, 3),
    ("reweight", (0.1, 0.2)): (71.5, 2.5),
    ("jtt", (0.1, 0.2)): (69, 6),
    ("eqrm", (0.1, 0.2)): (67.5, 6),
    ("dfr", (0.1, 0.2)): (60, 20),
    ("coral", (0.1, 0.2)): (None, None),
}
ADAPTED_SIZES = (64, 128, 256, 512, 1_024, 2_048, 4_096, "full")


def _runs(seeds: int = 3, **fields: Any) -> list[Run]:
    return [train(RunConfig(seed=seed, **fields)) for seed in range(seeds)]


def _figures(
    name: str,
    runs: Sequence[Run],
    least_average: float | None = None,
    greatest_gap: float | None = None,
    least_gap: float | None = None,
) -> tuple[Figure, Figure]:
    average, gap = fmean(run.avg_acc for run in runs), fmean(run.acc_gap for run in runs)
    return (
        Figure(f"{name}: average", 100 * average, "%", at_least=least_average),
        Figure(f"{name}: gap", 100 * gap, "points", least_gap, greatest_gap),
    )


def _at_betas(targets: Targets, seeds: int = 5) -> Iterator[Figure]:
    for (method, betas), bounds in targets.items():
        name = f"{method} at β = {', '.join(map(str, betas))}"
        yield from _figures(name, _runs(seeds, method=method, train_betas=betas), *bounds)


def accuracy() -> Iterator[Figure]:
    yield from _figures("erm", _runs(5, method="erm"), least_gap=80)
    yield from _at_betas(TARGETS)


def later_methods() -> Iterator[Figure]:
    yield from _at_betas(LATER_TARGETS)
    by_cell = _runs(5, method="groupdro", settings={"groups": "cells"})
    yield from _figures("groupdro over cells", by_cell)


def xrm_elsewhere() -> Iterator[Figure]:
    """Datasets that are not ready are left out."""
    for dataset in ("cifar-mnist", "celeba"):
        for method in ("erm", "xrm") if readiness(dataset).ready else ():
            yield from _figures(f"{dataset}, {method}", _runs(5, dataset=dataset, method=method))
    runs = _runs(5, method="xrm", network="convnet", settings={"twin_tries": 1})
    yield from _figures("xrm with the ConvNet", runs, 73, 1)


def _best_on_validation(dataset: str, names: Sequence[str]) -> str:
    return max(
        names, key=lambda name: presets.tuning_of(RunConfig(dataset=dataset, method=name))["score"]
    )


def other_datasets() -> Iterator[Figure]:
    """Those that are not ready are left out."""

    def of(dataset: str, method: str, *targets: float | None) -> tuple[Figure, Figure]:
        return _figures(f"{dataset}, {method}", _runs(dataset=dataset, method=method), *targets)

    yield from of("colored-fmnist", "erm")
    yield from of("colored-fmnist", "bloc-irm", 73, 3)
    if readiness(name := "cifar-mnist").ready:
        yield from of(name, "erm", None, None, 50)
        yield from of(name, _best_on_validation(name, IRM_METHODS), 72, 10)
    if readiness(name := "celeba").ready:
        yield from (erm := of(name, "erm"))
        best = _best_on_validation(name, (*IRM_METHODS, "rebalance"))
        yield from of(name, best, erm[0].value, erm[1].value / 2)
    if readiness(name := "pacs").ready:
        means = []
        for domain in datasets.get(name).domains(RunConfig.of_dataset(name)):
            runs = _runs(dataset=name, method="erm", held_out=domain)
            means.append(100 * fmean(run.curve().query("held_out").acc.item() for run in runs))
            yield Figure(f"pacs, erm: held-out accuracy on {domain}", means[-1], "%")
        yield Figure("pacs, erm: mean held-out accuracy", fmean(means), "%", at_least=63)
        yield Figure("pacs, erm: a run", median(run.train_seconds for run in runs), "s")


def caveats() -> Iterator[Figure]:
    """What the results owe to shifted validation data, and where rebalance's assumption fails."""
    for selection in SELECTIONS:
        yield from _figures(f"irmv1, {selection}", _runs(method="irmv1", selection=selection))
    config = RunConfig(method="irmv1")  # its defaults had shifted data, so they take no part
    found = tuning.tune(config, trials=30, seeds=1, goal="training", for_preset=True)
    yield from _figures("irmv1, tuned at the training β", _runs(method="irmv1", **found.values))
    for betas in ((0.3, 0.4), (0.45, 0.5)):
        yield from _at_betas({(name, betas): (None, None) for name in ("erm", "rebalance")}, 3)


def batch_sizes() -> Iterator[Figure]:
    """The adapted preset. Its constants were chosen at 64, 256, 4,096 and the full batch alone."""
    for method, size in product(("irmv1", "rex", "bloc-irm"), ADAPTED_SIZES):
        bounds = (64, 12) if method == "bloc-irm" and size in (64, 128) else (66, 10)
        yield from _figures(
            f"{method}, batch {size}", _runs(method=method, batch_size=size), *bounds
        )


def batch_sizes_elsewhere() -> Iterator[Figure]:
    """The same rule beside the quick preset, where it was not tuned."""
    tasks = [("colored-fmnist", method) for method in ("irmv1", "rex", "bloc-irm")]
    tasks += [("colored-mnist", m) for m in ("irmv0", "birm", "sparse-irm", "fishr", "eqrm")]
    for (dataset, method), size, preset in product(tasks, (128, 4_096), ("adapted", "quick")):
        runs = _runs(dataset=dataset, method=method, batch_size=size, preset=preset)
        yield from _figures(name := f"{method} on {dataset}, batch {size}, {preset}", runs)
        yield Figure(f"{name}: worst", 100 * fmean(run.worst_acc for run in runs), "%")
