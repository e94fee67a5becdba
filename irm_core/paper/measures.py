"""Figures for each seed, so that any two parts of the results can be compared in pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from irm_core.paper.designs import Place
from irm_core.paper.records import Results, runs_in
from irm_core.results.differences import Difference, reach_over_rows
from irm_core.results.groups import SeedGroup
from irm_core.results.matching import mean_by_seed
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.scores.catalogue import AVERAGE, Measure


def at_beta(beta: float) -> Measure:
    return replace(AVERAGE, estimate=lambda score, _: AVERAGE.estimate(score, (beta,)))


AT_USUAL_TEST = at_beta(USUAL_TEST_BETA)


def by_seed(
    results: Results, places: Iterable[Place], measure: Measure = AVERAGE
) -> dict[int, float]:
    """The mean over these places and their held-out domains, for the seeds that finished in all."""
    columns = []
    for place in places:
        runs = results.get(place, [])
        for domain in {run.config.held_out for run in runs} or {None}:
            own = tuple(run for run in runs if run.config.held_out == domain)
            columns.append(SeedGroup("", own).by_seed(measure))
    return mean_by_seed(columns)


def difference(
    results: Results, first: Sequence[Place], second: Sequence[Place], measure: Measure
) -> Difference | None:
    """None with fewer than two shared seeds, which give no interval."""
    found = Difference.between(
        by_seed(results, first, measure),
        by_seed(results, second, measure),
        reach_over_rows(runs_in(results, first), runs_in(results, second), measure),
    )
    return found if found and found.interval else None
