"""When a trial is better than the defaults beyond the noise."""

import math
from statistics import fmean

import pytest

from irm_core import RunConfig
from irm_core.experiments.margins import margin
from irm_core.experiments.trials import Attempt, Outcome
from irm_core.experiments.tuning import Study

SWAYING = (0.001, -0.001) * 30


def trial(*scores, replicates=(), domains=(None, None, None)):
    pairs = zip(scores, domains, strict=False)
    attempts = tuple(Attempt(s, s, 0.0, s, "drops", domain, replicates) for s, domain in pairs)
    return Outcome({}, {}, fmean(scores), attempts)


@pytest.mark.parametrize(
    ("defaults", "rival", "is_kept"),
    [
        ((0.60, 0.64, 0.62), (0.65, 0.62, 0.66), True),
        ((0.60, 0.64, 0.62), (0.70, 0.72, 0.71), False),
        ((0.50, 0.90, 0.70), (0.53, 0.93, 0.74), False),  # hard and easy domains
        ((0.10, 0.65, 0.10), (0.66, 0.65, 0.67), False),  # defaults that often fail
        ((0.0, 0.0), (0.60, 0.63), False),
        ((0.6,), (0.6,), True),
    ],
)
def test_a_lead_must_exceed_the_luck_of_the_seeds(defaults, rival, is_kept):
    study = Study(RunConfig(), 2, len(defaults))
    assert study.best([trial(*defaults), trial(*rival)]).kept_defaults == is_kept


def test_rows_are_paired_and_more_seeds_lessen_their_luck_only_on_other_domains():
    def of(scores, theirs=(), **domains):
        best = trial(*scores, replicates=SWAYING, **domains)
        return margin(best, trial(*scores, replicates=theirs, **domains), [best])

    assert of([0.7], SWAYING) == 0
    assert of([0.7]) == pytest.approx(2 * 0.001 * math.sqrt(60), rel=0.03)
    assert of([0.7] * 3) == pytest.approx(of([0.7]))
    assert of([0.7] * 3, domains="abc") == pytest.approx(of([0.7]) / math.sqrt(3))


def test_the_best_of_more_trials_needs_a_larger_lead():
    best, defaults = trial(0.7, replicates=SWAYING), trial(0.6)
    ratio = margin(best, defaults, [best] * 5) / margin(best, defaults, [best])
    assert ratio == pytest.approx(2.576 / 1.960, rel=1e-3)
