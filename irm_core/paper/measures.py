"""Figures for each seed, so that any two parts of the results can be compared in pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from irm_core.paper.designs import Place
from irm_core.paper.records import Results
from irm_core.results.differences import Difference, reach_over_rows
from irm_core.results.matching import mean_by_seed
from irm_core.runs import Run
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.scores.catalogue import AVERAGE, Measure

BySeed = dict[int, float]


def at_beta(beta: float) -> Measure:
    return replace(AVERAGE, estimate=lambda score, _: AVERAGE.estimate(score, (beta,)))


AT_USUAL_TEST = at_beta(USUAL_TEST_BETA)


def by_run(runs: Iterable[Run], measure: Measure) -> list[float]:
    return [value for run in runs if (value := measure.of(run.score)) is not None]


def by_seed(results: Results, places: Iterable[Place], measure: Measure = AVERAGE) -> BySeed:
    """The mean over these places and their held-out domains, for the seeds that finished in all."""
    columns: list[BySeed] = []
    for place in places:
        runs = results.get(place, [])
        for domain in {run.config.held_out for run in runs} or {None}:
            own = [run for run in runs if run.config.held_out == domain and run.score]
            columns.append(
                dict(zip((r.config.seed for r in own), by_run(own, measure), strict=True))
            )
    return mean_by_seed(columns)


def difference(
    results: Results, first: Sequence[Place], second: Sequence[Place], measure: Measure
) -> Difference | None:
    """None with fewer than two shared seeds, which give no interval."""
    ours, theirs = ([r for place in own for r in results.get(place, [])] for own in (first, second))
    found = Difference.between(
        by_seed(results, first, measure),
        by_seed(results, second, measure),
        reach_over_rows(ours, theirs, measure),
    )
    return found if found and found.interval else None
