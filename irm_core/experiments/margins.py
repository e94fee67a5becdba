"""How far a trial must lead the defaults, before the lead is more than luck."""

import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean, variance

from irm_core.experiments.trials import Attempt, Outcome
from irm_core.scores.intervals import TAIL, student_quantile


def margin(best: Outcome, defaults: Outcome, rivals: Sequence[Outcome]) -> float:
    """Half the lead's 95% interval, widened because each of the rivals had its chance of luck."""
    sides = best.attempts, defaults.attempts
    over_rows = math.hypot(_paired_reach(*sides), *map(_own_reach, sides))
    reach = math.hypot(_over_seeds(defaults, rivals), over_rows)
    quantile = NormalDist().inv_cdf
    return reach * quantile(1 - TAIL / len(rivals)) / quantile(1 - TAIL)


def _over_seeds(defaults: Outcome, rivals: Sequence[Outcome]) -> float:
    """One trial's few seeds say little of their spread, so all with every seed are pooled."""
    if (seeds := len(defaults.scores)) < 2:
        return 0.0
    whole = [rival.scores for rival in rivals if len(rival.scores) == seeds]
    paired = fmean(variance(map(operator.sub, scores, defaults.scores)) for scores in whole)
    # If the defaults were as good, they would vary as much. So those that fail with some seeds
    # do not get a wider margin for it.
    if_alike = 2 * fmean(map(variance, whole))
    return student_quantile(len(whole) * (seeds - 1)) * math.sqrt(min(paired, if_alike) / seeds)


def _paired_reach(trial: Sequence[Attempt], defaults: Sequence[Attempt]) -> float:
    """Seeds that met the same rows share their luck, and those that met other domains do not."""
    import numpy as np

    from irm_core.scores import marks

    by_rows = defaultdict(list)
    for sign, attempts in ((1, trial), (-1, defaults)):
        for attempt in (attempt for attempt in attempts if attempt.replicates):
            by_rows[attempt.held_out].append(sign * np.array(attempt.replicates) / len(attempts))
    return math.hypot(*(marks.jackknife(np.sum(terms, axis=0)) for terms in by_rows.values()))


def _own_reach(attempts: Sequence[Attempt]) -> float:
    return fmean(attempt.own_reach for attempt in attempts)
