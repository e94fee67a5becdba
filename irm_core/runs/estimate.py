"""How long runs will take: a rough model of a step, corrected by this machine's recent runs."""

import contextlib
from collections.abc import Iterable
from itertools import islice

from irm_core import datasets, methods
from irm_core.common import IrmLabError
from irm_core.config import RunConfig
from irm_core.config.readiness import batch_sizes, plan_of
from irm_core.methods import recipes
from irm_core.runs.run import Run

# Fitted to the quick network on one core.
SECONDS_PER_RUN = 0.5
SECONDS_PER_STEP = 6e-4
FLOPS = 4e10

RECENT_RUNS = 15
TRUSTED_SECONDS = 10.0
"""The model counts as right for this long, so that a tiny run's slow start sets no pace."""


def modelled_seconds(config: RunConfig) -> float:
    dataset, plan, rows = datasets.get(config.dataset), plan_of(config), sum(batch_sizes(config))
    step = SECONDS_PER_STEP + rows * dataset.flops_per_example(config) / FLOPS
    effort = methods.get(config.method).cost * recipes.get(config.recipe).passes
    return SECONDS_PER_RUN + plan.steps * step * effort


def pace(runs: Iterable[Run]) -> float:
    """Real time over modelled time, for the newest of these runs."""
    real = modelled = TRUSTED_SECONDS
    for run in islice(runs, RECENT_RUNS):
        # Its plugin or its data may be gone.
        with contextlib.suppress(IrmLabError):
            if 0 < run.steps == plan_of(run.config).steps and run.train_seconds:
                modelled += modelled_seconds(run.config)
                real += run.train_seconds
    return real / modelled


def seconds(configs: Iterable[RunConfig], recent: Iterable[Run] = ()) -> float:
    return pace(recent) * sum(map(modelled_seconds, configs))


def duration(total_seconds: float) -> str:
    if total_seconds < 90:
        return f"{max(1, round(total_seconds))} s"
    if total_seconds < 90 * 60:
        return f"{round(total_seconds / 60)} min"
    return f"{total_seconds / 3600:,.1f} h"
