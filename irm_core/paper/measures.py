"""Figures for each seed, so that any two parts of the results can be compared in pairs."""

from collections.abc import Callable, Iterable

from irm_core.paper.designs import Place
from irm_core.paper.records import Results
from irm_core.results.differences import Difference
from irm_core.results.matching import mean_by_seed
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.scores.evaluation import Score

OfScore = Callable[[Score], float]
BySeed = dict[int, float]


def at_usual_test(score: Score) -> float:
    return score.average([USUAL_TEST_BETA])


def signed_gap(score: Score) -> float:
    return score.signed_gap()


def by_seed(results: Results, places: Iterable[Place], measure: OfScore = Score.average) -> BySeed:
    """The mean over these places and their held-out domains, for the seeds that finished in all."""
    columns: list[BySeed] = []
    for place in places:
        runs = results.get(place, [])
        for domain in {run.config.held_out for run in runs} or {None}:
            own = (run for run in runs if run.config.held_out == domain)
            columns.append({run.config.seed: measure(run.score) for run in own if run.score})
    return mean_by_seed(columns)


def difference(first: BySeed, second: BySeed) -> Difference | None:
    """None with fewer than two shared seeds, which give no interval."""
    found = Difference.between(first, second)
    return found if found and found.interval else None
