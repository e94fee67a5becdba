"""Which runs each of the paper's tables and figures needs."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from irm_core import datasets, methods
from irm_core.common import checks
from irm_core.common.paths import ASSETS
from irm_core.config import RunConfig
from irm_core.config.readiness import readiness
from irm_core.experiments.grid import LENGTHS, Sweep, plan_held_out, plan_sweep
from irm_core.experiments.shipped import BATCH_SIZES

Place = tuple[str, ...]
"""A cell of a table or a point of a figure. Its last word is the method."""
Arms = Iterator[tuple[Place, Sweep]]

FOLDER = ASSETS / "paper"

THREE_SEEDS, FIVE_SEEDS = range(3), range(5)

FIGURE1_METHODS = ("irmv1", "irmv0", "rex")
FIGURE1_ESTIMATORS = ("plain", "unbiased")
FIGURE5_METHODS = ("irmv1", "irm-game", "bloc-irm")
TABLE1_METHODS = ("irmv1", "irmv0", "irm-game", "rex", "birm", "sparse-irm", "fishr")
IRM_METHODS = (*TABLE1_METHODS, "bloc-irm")
FIGURE2_METHODS = {"quick": methods.ORIGINAL, "paper": ("irmv1", "bloc-irm")}
ONE_TEST_METHODS = ("irmv1", "rex", "fishr", "bloc-irm")

WIDTHS = (16, 32, 64, 128, 256)
TABLE1_COLUMNS: dict[str, dict[str, Any]] = {
    "small_batch": {},
    "original": {"preset": "full-batch"},
    **{recipe: {"preset": "full-batch", "recipe": recipe} for recipe in ("lsgd", "lalr", "sam")},
}
TABLE2_DATASETS = ("cifar-mnist", "celeba", "pacs", "colored-object", "vlcs")
CLOSE_BETAS = (0.1, 0.15)
TABLE3_BETAS = {"0.1 0.15": CLOSE_BETAS, "0.1 0.15 0.2": (0.1, 0.15, 0.2)}

LAST, AT_ONE_TEST, OVER_RANGE = "last", "beta-0.9-validation", "worst-validation"
WITH_DECAY = "lower_decay"


def _seeds(seeds: Sequence[int], **base: Any) -> Sweep:
    return plan_sweep(base, {"seed": seeds})


def _figure1() -> Arms:
    for hold, estimator, size, method in product(
        LENGTHS, FIGURE1_ESTIMATORS, BATCH_SIZES, FIGURE1_METHODS
    ):
        base: dict[str, Any] = {"method": method, "estimator": estimator}
        # At the preset's own batch size, equal epochs and equal steps are one and the same run.
        held = None if size == RunConfig(**base).resolve().batch_size else hold
        sweep = plan_sweep(base, {"batch_size": [size], "seed": THREE_SEEDS}, held)
        yield (hold, estimator, str(size), method), sweep


def _figure2() -> Arms:
    for preset, names in FIGURE2_METHODS.items():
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
            yield (dataset, method), plan_held_out(base, domains, {"seed": THREE_SEEDS})
        else:
            yield (dataset, method), _seeds(THREE_SEEDS, **base)


def _table3() -> Arms:
    for (name, betas), method in product(TABLE3_BETAS.items(), ("grayscale", "erm", *IRM_METHODS)):
        yield (name, method), _seeds(FIVE_SEEDS, method=method, train_betas=betas)


def search_file(name: str) -> Path:
    return FOLDER / f"{name}-search.json"


def searched(name: str) -> dict[str, Any]:
    """What scripts/search_paper.py found for this design."""
    return dict(json.loads(search_file(name).read_bytes()))


def _one_test() -> Arms:
    for rule, method in product((AT_ONE_TEST, OVER_RANGE), ONE_TEST_METHODS):
        found = searched("one-test")[rule][method]["values"]
        yield (rule, method), _seeds(THREE_SEEDS, method=method, selection=rule, **found)


def _close_betas() -> Arms:
    for rule in (LAST, OVER_RANGE):
        base: dict[str, Any] = {"train_betas": CLOSE_BETAS, "selection": rule}
        for method in IRM_METHODS:
            yield (rule, method), _seeds(THREE_SEEDS, method=method, **base)
        arm = _seeds(THREE_SEEDS, method="bloc-irm", **base, **searched("close-betas")["values"])
        yield (rule, WITH_DECAY, "bloc-irm"), arm


_DESIGNS: dict[str, Callable[[], Arms]] = {
    "figure1": _figure1,
    "table1": _table1,
    "figure2": _figure2,
    "table2": _table2,
    "table3": _table3,
    "figure5": _figure5,
    "one-test": _one_test,
    "close-betas": _close_betas,
}
NAMES = tuple(_DESIGNS)


def arms(name: str) -> dict[Place, Sweep]:
    """Table 2 has only the datasets that are ready."""
    return dict(_DESIGNS[checks.choice("table or figure", name, NAMES)]())
