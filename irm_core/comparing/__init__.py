"""A fair trial of several methods: equal budgets for tuning, then fresh seeds."""

from collections.abc import Iterable, Mapping
from typing import Any

from irm_core.common.settings import Search
from irm_core.comparing.contest import Contest
from irm_core.comparing.result import Comparison, Entry
from irm_core.runs import Store
from irm_core.scores.evaluation import checked_grid
from irm_core.sweep.slurm import SlurmOptions

__all__ = ["Comparison", "Contest", "Entry", "compare"]


def compare(
    methods: Iterable[str],
    *,
    seeds: Iterable[int] = range(5),
    trials: int = 20,
    repeats: int = 3,
    goal: str | None = None,
    ranges: Mapping[str, Search] | None = None,
    test_betas: Iterable[float] | None = None,
    device: str = "auto",
    workers: int = 1,
    cluster: SlurmOptions | None = None,
    store: Store | None = None,
    **fields: Any,
) -> Comparison:
    """Tune each method, train it on `seeds`, and compare it with the first. A second call resumes.

    `fields` are those of RunConfig, and stay fixed. With 0 `trials`, the presets are compared.
    """
    grid = checked_grid(test_betas)
    contest = Contest(methods, fields, seeds, trials, repeats, goal, ranges, store)
    return contest.run(grid, device=device, workers=workers, cluster=cluster)
