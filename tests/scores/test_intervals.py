"""The 95% intervals, against known values and in seeded simulations."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import t

from irm_core.results.differences import paired
from irm_core.scores import intervals
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.catalogue import AVERAGE, GAP
from irm_core.scores.crossing import PATTERNS, CrossedLine, Crossing
from irm_core.scores.evaluation import Domain, DomainScore, ShiftScore
from irm_core.scores.intervals import Tally
from irm_core.scores.uncertainty import DomainUncertainty, ShiftUncertainty
from tests.records import group, record, scored

TRIALS = 2_000
FIGURES = ("avg_acc", "acc_gap", "signed_gap", "worst_acc")


def coverage(truth, uncertainties):
    """For each figure, the share of the trials whose interval holds the true value."""
    true, hits = scored(truth).summary(), Counter()
    for uncertainty in uncertainties:
        ways = (uncertainty.average, uncertainty.gap, uncertainty.signed_gap, uncertainty.worst)
        found = zip(FIGURES, ways, strict=True)
        hits.update(name for name, way in found if way(DEFAULT_GRID).holds(true[name]))
    return {name: hits[name] / TRIALS for name in FIGURES}


def draws(sizes, accuracies):
    counts = np.random.default_rng(0).binomial(sizes, accuracies, (TRIALS, len(sizes)))
    return [list(map(Tally, row, sizes)) for row in counts.tolist()]


def shift_coverage(sizes, accuracies, noise=0.0):
    half, exact = len(sizes) // 2, [Tally(n * p, n) for n, p in zip(sizes, accuracies, strict=True)]
    truth = ShiftScore.of_groups(exact[:half], exact[half:]).with_label_noise(noise)
    trials = (
        ShiftUncertainty(agree=tallies[:half], disagree=tallies[half:], label_noise=noise)
        for tallies in draws(sizes, accuracies)
    )
    return coverage(truth, trials)


def domain_coverage(sizes, accuracies):
    truth = DomainScore(tuple(Domain("", acc, False, 1, 0.5) for acc in accuracies))
    return coverage(truth, map(DomainUncertainty, draws(sizes, accuracies)))


# Sizes and true accuracies: the agreeing group of each class, then the disagreeing ones.
SHIFTS = {
    "a shortcut": ([140, 140, 60, 60], [0.97, 0.95, 0.18, 0.05]),
    "no gap": ([200] * 4, [0.75] * 4),
    "a gap barely seen": ([200] * 4, [0.77, 0.77, 0.73, 0.73]),
    "small groups": ([18, 20, 12, 15], [0.8, 0.7, 0.4, 0.5]),
    "small among large": ([900, 700, 15, 8], [0.98, 0.97, 0.6, 0.4]),
    "near 0 and 1": ([150] * 4, [0.98, 0.97, 0.02, 0.03]),
    "ten classes": ([40] * 10 + [6] * 10, [0.95] * 10 + [0.7] * 10),
    "label noise": ([300] * 4, [0.9, 0.85, 0.6, 0.7], 0.25),
}
DOMAINS = {
    "apart": ([200, 150, 100, 300], [0.95, 0.8, 0.7, 0.5]),
    "two small": ([12, 15], [0.85, 0.4]),
    "all equal": ([100] * 5, [0.8] * 5),
}


@pytest.mark.parametrize("case", SHIFTS)
def test_a_curves_intervals_cover_92_to_98_percent(case):
    assert shift_coverage(*SHIFTS[case]) == pytest.approx(dict.fromkeys(FIGURES, 0.95), abs=0.03)


@pytest.mark.parametrize("case", DOMAINS)
def test_environments_intervals_cover_92_to_98_percent(case):
    assert domain_coverage(*DOMAINS[case]) == pytest.approx(dict.fromkeys(FIGURES, 0.95), abs=0.03)


@pytest.mark.parametrize("size", [1, 3, 10])
def test_where_nearly_every_answer_is_right_intervals_err_on_the_wide_side(size):
    assert min(shift_coverage([size] * 4, [0.999, 0.99, 0.98, 0.01]).values()) >= 0.92
    assert min(domain_coverage([size] * 3, [0.999, 0.99, 0.95]).values()) >= 0.92


def test_groups_of_under_ten_rows_err_on_the_wide_side():
    assert min(shift_coverage([8, 9, 7, 9], [0.8, 0.7, 0.4, 0.5]).values()) >= 0.94


def test_images_scored_both_ways_are_not_taken_as_independent():
    outcomes, chances = [(1, 1), (1, 0), (0, 1), (0, 0)], [0.75, 0.06, 0.02, 0.17]
    counts = np.random.default_rng(0).multinomial(300, chances, TRIALS).tolist()
    trials = (
        ShiftUncertainty(agree=(), disagree=(), pairs=dict(zip(outcomes, row, strict=True)))
        for row in counts
    )
    found = coverage(ShiftScore(0.81, 0.77, 0.5), trials)
    assert found == pytest.approx(dict.fromkeys(FIGURES, 0.95), abs=0.03)


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_intervals_over_seeds_cover_92_to_98_percent(seeds):
    trials = np.random.default_rng(0).normal(0.02, 0.01, (TRIALS, seeds)).tolist()
    covered = sum(intervals.mean_of(values).holds(0.02) for values in trials)
    assert covered / TRIALS == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("freedom", [*range(1, 12), 99, 1_000])
def test_students_quantile_is_scipys(freedom):
    assert intervals.student_quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), rel=1e-9)


def test_known_values():
    quantiles = [intervals.student_quantile(freedom) for freedom in (1, 2, 5, 30, 1_000)]
    assert quantiles == pytest.approx([12.706, 4.303, 2.571, 2.042, 1.962], abs=1e-3)
    assert intervals.proportion(Tally(0, 10)) == pytest.approx((0, 0.3209), abs=1e-4)
    assert intervals.proportion(Tally(5, 10)) == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_a_grid_of_one_beta_has_no_gap():
    uncertainty = ShiftUncertainty(agree=[Tally(9, 10)] * 2, disagree=[Tally(1, 10)] * 2)
    assert uncertainty.signed_gap([0.5]) == (0, 0)


@pytest.mark.parametrize(("beta", "best"), [(0.1, 0.9), (0.25, 0.75), (0.5, 0.75), (0.95, 0.95)])
def test_an_accuracys_interval_stays_within_what_the_label_noise_allows(beta, best):
    corners = [
        ShiftUncertainty(agree=[Tally(a, 5)] * 2, disagree=[Tally(d, 5)] * 2, label_noise=0.25)
        for a in (0, 5)
        for d in (0, 5)
    ]
    ends = [end for uncertainty in corners for end in uncertainty.at(beta)]
    assert (min(ends), max(ends)) == pytest.approx((1 - best, best))


def test_with_two_shortcuts_the_second_may_raise_that_limit():
    follows_second = tuple(10 * (pattern == (1, 0, 1, 0)) for pattern in PATTERNS)
    line = CrossedLine(Crossing(("colour", "mark"), (0.15, 0.1), follows_second), 0, 0.1, 0.25)
    assert (line.value(0.5, 0.5), line.at(0.5).high) == pytest.approx((0.9, 0.9))


def flat(method, accuracy_by_seed):
    return group(*(record(a, a, method=method, seed=s) for s, a in accuracy_by_seed.items()))


def test_pairing_by_seed_sees_a_small_difference_through_large_noise():
    ours = flat("rex", {0: 0.61, 1: 0.712, 2: 0.808, 7: 0.1})
    pairing = paired(ours, flat("erm", {2: 0.8, 1: 0.7, 0: 0.6}))
    assert pairing.seeds == (0, 1, 2)
    assert pairing.differences[AVERAGE].points() == "+1.0 (0.5 to 1.5)"
    assert pairing.reading() == "Higher average accuracy, higher worst case"


@pytest.mark.parametrize(("grid", "largest"), [(DEFAULT_GRID, 0.9), ((0.3, 0.7), 0.4)])
def test_a_differences_interval_ends_at_the_largest_possible_difference(grid, largest):
    ours = group(record(0.9, 0.1, method="rex", seed=0), record(method="rex", seed=1))
    found = paired(ours, flat("erm", {0: 0.7, 1: 0.6}), grid).differences
    assert found[GAP].interval == pytest.approx((-largest, largest))
    assert found[AVERAGE].interval == (-1, 1)


def test_noise_one_seed_no_seed_and_divergence_are_told_apart():
    erm = flat("erm", {0: 0.7, 1: 0.7})
    assert paired(flat("rex", {0: 0.75, 1: 0.68}), erm).reading() == "Within the noise"
    assert paired(flat("rex", {5: 0.75}), erm).reading() == "No shared seed"
    half = group(record(method="rex", seed=0), record(method="rex", seed=1, status="diverged"))
    reading = paired(half, erm).reading()
    assert reading == "One shared seed gives no interval; 1 left out as diverged"
