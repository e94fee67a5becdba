"""Named sweeps. Their results ship with the package, so that pages have something to show at once.

The settings that are meant to fail were picked on validation images with seed 9000.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from irm_core import methods
from irm_core.config import BETA_FIELDS, BatchSize, RunConfig
from irm_core.experiments.grid import Sweep, plan_sweep

BATCH_SIZES: tuple[BatchSize, ...] = (64, 256, 1024, 4096, "full")
# Their mean is always 0.15, so the pooled data is the same and only their distance changes.
BETA_SETS = ((0.15, 0.15), (0.125, 0.175), (0.1, 0.2), (0.05, 0.25))


@dataclass(frozen=True)
class Experiment:
    methods: Sequence[str]
    base: Mapping[str, Any] = field(default_factory=dict)
    axes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    hold: str | None = None
    seeds: Sequence[int] = (0, 1, 2)
    with_weights: bool = False
    """Whether the first seed's weights ship too, for showing the model's answers."""

    def sweep(self) -> Sweep:
        axes = {"method": self.methods, **self.axes, "seed": self.seeds}
        return plan_sweep(self.base, axes, self.hold, defaults_follow=BETA_FIELDS)


_SIZES = {"batch_size": BATCH_SIZES}
_ON_BATCH_SIZE = ("irmv1", "rex", "bloc-irm")
_MARKED = {"dataset": "marked-mnist"}

EXPERIMENTS = {
    "headline": Experiment(["erm", "irmv1", "bloc-irm"], with_weights=True),
    "grayscale": Experiment(["erm", "grayscale"]),
    "clean-labels": Experiment(["erm", "grayscale"], {"label_noise": 0.0}),
    "small-batch": Experiment(["irmv1"], {"batch_size": 64, "preset": "quick"}),
    "batch-size-adapted": Experiment(_ON_BATCH_SIZE, axes=_SIZES, hold="adapted"),
    "batch-size-epochs": Experiment(_ON_BATCH_SIZE, axes=_SIZES, hold="epochs"),
    # Two seeds, because one full-batch run of as many steps costs as much as twenty quick ones.
    "batch-size-steps": Experiment(["irmv1"], axes=_SIZES, hold="steps", seeds=(0, 1)),
    "three-designs": Experiment(["irmv1", "irm-game", "bloc-irm"]),
    "equal-betas": Experiment(["irmv1"], {"train_betas": (0.15, 0.15)}),
    "strong-penalty": Experiment(["irmv1"], {"penalty_weight": 1e5, "warmup": 0.0}),
    "weak-penalty": Experiment(["irmv1"], {"penalty_weight": 100.0}),
    "beta-distance": Experiment(["irmv1", "rex", "bloc-irm"], axes={"train_betas": BETA_SETS}),
    "marked": Experiment(["erm", "bloc-irm"], _MARKED, with_weights=True),
    "marked-others": Experiment(["irmv1", "rebalance", "reweight"], _MARKED),
    "mark-varied": Experiment(["erm", "bloc-irm"], _MARKED | {"second_betas": (0.1, 0.2)}),
    "playground": Experiment(
        ["erm", "irmv1", "rex", "bloc-irm"], {"dataset": "two-cues"}, seeds=(0,)
    ),
    "every-method": Experiment(list(methods.ORIGINAL)),
}


def shipped_configs() -> dict[str, RunConfig]:
    """Every run of every experiment, by id."""
    return {
        key: config
        for experiment in EXPERIMENTS.values()
        for key, config in experiment.sweep().configs.items()
    }


def ids_with_weights() -> set[str]:
    return {
        key
        for experiment in EXPERIMENTS.values()
        for key, config in experiment.sweep().configs.items()
        if experiment.with_weights and config.seed == experiment.seeds[0]
    }
