"""`irm_core.compare`: on one task, or with each site held out in turn."""

from collections.abc import Iterable, Mapping
from typing import Any

from irm_core.common import InputError
from irm_core.common.settings import Search
from irm_core.execution.backend import Backend
from irm_core.execution.slurm import SlurmOptions
from irm_core.experiments.comparison import Comparison
from irm_core.experiments.contest import Contest, working
from irm_core.experiments.sites import SiteContest
from irm_core.runs import Store
from irm_core.scores.betas import checked_grid

USUAL_SEEDS, USUAL_TRIALS, USUAL_REPEATS = range(5), 20, 3


def compare(
    methods: Iterable[str] | None = None,
    *,
    leave_one_out: bool = False,
    by: str | None = None,
    seeds: Iterable[int] = USUAL_SEEDS,
    trials: int | None = None,
    repeats: int = USUAL_REPEATS,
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
    With `leave_one_out` that is the default, every site is held out in turn, and the result has a
    `recommended` method and its `model`.
    """
    grid = checked_grid(test_betas)
    options = {"seeds": seeds, "repeats": repeats, "goal": goal, "ranges": ranges, "store": store}
    contest = planned(methods, fields, leave_one_out, by, trials, **options)
    return contest.run(grid, working(Backend(device, workers, cluster)))


def planned(
    names: Iterable[str] | None,
    fields: Mapping[str, Any],
    leave_one_out: bool,
    by: str | None,
    trials: int | None,
    **options: Any,
) -> Contest | SiteContest:
    if leave_one_out:
        return SiteContest(names, fields, by or "accuracy", trials=trials or 0, **options)
    if by:
        raise InputError("Only a comparison over sites takes a yardstick (--leave-one-out).")
    if names is None:
        raise InputError(
            "Say which methods to compare (--methods), or hold out each site (--leave-one-out)."
        )
    return Contest(names, fields, trials=USUAL_TRIALS if trials is None else trials, **options)
