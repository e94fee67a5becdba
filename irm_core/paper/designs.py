"""Which runs each of the paper's tables and figures needs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from irm_core import datasets, methods
from irm_core.common import checks
from irm_core.config import ESTIMATORS, RunConfig
from irm_core.config.readiness import readiness
from irm_core.results import held_out
from irm_core.sweep import Sweep, plan_sweep
from irm_core.sweep.experiments import BATCH_SIZES
from irm_core.sweep.grid import HOLDS

Place = tuple[str, ...]
"""A cell of a table or a point of a figure. Its last word is the method."""
Arms = Iterator[tuple[Place, Sweep]]

THREE_SEEDS, FIVE_SEEDS = range(3), range(5)

FIGURE1_METHODS = ("irmv1", "irmv0", "rex")
FIGURE5_METHODS = ("irmv1", "irm-game", "bloc-irm")
TABLE1_METHODS = ("irmv1", "irmv0", "irm-game", "rex", "birm", "sparse-irm", "fishr")
IRM_METHODS = (*TABLE1_METHODS, "bloc-irm")
PAPER_PRESET_METHODS = ("irmv1", "bloc-irm")

WIDTHS = (16, 32, 64, 128, 256)
TABLE1_COLUMNS: dict[str, dict[str, Any]] = {
    "small_batch": {},
    "original": {"preset": "full-batch"},
    **{recipe: {"preset": "full-batch", "recipe": recipe} for recipe in ("lsgd", "lalr", "sam")},
}
TABLE2_DATASETS = ("cifar-mnist", "celeba", "pacs", "colored-object", "vlcs")
TABLE3_BETAS = {"0.1 0.15": (0.1, 0.15), "0.1 0.15 0.2": (0.1, 0.15, 0.2)}


def _seeds(seeds: Sequence[int], **base: Any) -> Sweep:
    return plan_sweep(base, {"seed": seeds})


def _figure1() -> Arms:
    for hold, estimator, size, method in product(HOLDS, ESTIMATORS, BATCH_SIZES, FIGURE1_METHODS):
        base = {"method": method, "estimator": estimator}
        sweep = plan_sweep(base, {"batch_size": [size], "seed": THREE_SEEDS}, hold)
        yield (hold, estimator, str(size), method), sweep


def _figure2() -> Arms:
    for preset, names in (("quick", methods.ORIGINAL), ("paper", PAPER_PRESET_METHODS)):
        for method in names:
            yield (preset, method), _seeds(FIVE_SEEDS, preset=preset, method=method)


def _figure5() -> Arms:
    for width, method in product(WIDTHS, FIGURE5_METHODS):
        yield (str(width), method), _seeds(THREE_SEEDS, method=method, hidden=width)


def _table1() -> Arms:
    for (column, base), method in product(TABLE1_COLUMNS.items(), TABLE1_METHODS):
        yield (column, method), _seeds(THREE_SEEDS, method=method, **base)


def _table2() -> Arms:
    ready = [name for name in TABLE2_DATASETS if readiness(name).ready]
    for dataset, method in product(ready, ("erm", *IRM_METHODS)):
        base = {"dataset": dataset, "method": method}
        if domains := datasets.get(dataset).domains(RunConfig.of_dataset(dataset)):
            yield (dataset, method), held_out.plan(base, domains, {"seed": THREE_SEEDS})
        else:
            yield (dataset, method), _seeds(THREE_SEEDS, **base)


def _table3() -> Arms:
    for (name, betas), method in product(TABLE3_BETAS.items(), ("grayscale", "erm", *IRM_METHODS)):
        yield (name, method), _seeds(FIVE_SEEDS, method=method, train_betas=betas)


_DESIGNS: dict[str, Callable[[], Arms]] = {
    "figure1": _figure1,
    "table1": _table1,
    "figure2": _figure2,
    "table2": _table2,
    "table3": _table3,
    "figure5": _figure5,
}
NAMES = tuple(_DESIGNS)


def arms(name: str) -> dict[Place, Sweep]:
    """Table 2 has only the datasets that are ready."""
    return dict(_DESIGNS[checks.choice("table or figure", name, NAMES)]())
