import re

import pytest

from irm_core.scores.badges import badge
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore, ShiftScore
from irm_core.scores.headlines import headline
from irm_core.scores.judgement import Judgement
from tests.records import scored


def birds(*accuracies, rows=(10_000,) * 4):
    """Landbirds on land and on water, then waterbirds on land and on water."""
    places = [(bird, place) for bird in ("land", "water") for place in ("land", "water")]
    return Counts(
        tuple(
            Cell(f"{bird}bird", place, round(acc * n), n, bird == place)
            for (bird, place), acc, n in zip(places, accuracies, rows, strict=True)
        )
    )


def judged(*accuracies, **options):
    return ShiftScore.of_counts(birds(*accuracies, **options)).judgement


def said(judgement, erm=None):
    return headline(judgement, "It", "the place", erm)


def tilted(gap):
    return judged(0.8, 0.8 - gap / 0.9, 0.8 - gap / 0.9, 0.8)


def test_a_perfect_model_with_a_rare_class_has_not_collapsed():
    counts = birds(1, 1, 1, 1, rows=(9_800, 9_800, 200, 200))
    assert ShiftScore.of_counts(counts).verdict == "invariant"
    assert DomainScore.of_counts(counts).verdict == "holds"


def test_a_constant_answer_has_collapsed_however_often_it_is_right():
    counts = birds(1, 1, 0, 0, rows=(9_800, 9_800, 200, 200))
    assert ShiftScore.of_counts(counts).verdict == "collapsed"
    assert DomainScore.of_counts(counts).verdict == "collapsed"


def test_a_flat_curve_that_hides_a_bad_background_is_uneven():
    judgement = judged(1, 0.5, 1, 0.5)
    assert (judgement.verdict, judgement.gap.value) == ("uneven", 0)
    assert "100% right with land and 50% with water" in said(judgement)
    assert judged(0.9, 0.8, 0.9, 0.8).verdict == "invariant"


@pytest.mark.parametrize(
    ("worse", "verdict", "strength"),
    [
        (0.75, "holds", None),
        (0.749, "drops", "slight"),
        (0.65, "drops", "slight"),
        (0.649, "drops", "strong"),
    ],
)
def test_a_gap_at_a_limit_is_not_over_it(worse, verdict, strength):
    summary = scored(DomainScore.of_counts(birds(0.8, worse, 0.8, worse))).summary()
    assert (summary["verdict"], summary["strength"]) == (verdict, strength)


def test_a_slight_gap_has_its_own_words_and_says_how_much_of_erms_is_gone():
    slight, erm = tilted(0.072), tilted(0.72)
    assert slight.verdict == erm.verdict
    assert (badge(slight), badge(erm)) == ("Leans on the shortcut", "Follows the shortcut")
    assert said(slight, erm).endswith("with 90% of ERM's gap gone.")
    assert "gone" not in said(judged(0.55, 0.45, 0.45, 0.55), erm)


@pytest.mark.parametrize(
    ("gap", "rows", "on_curve", "on_domains"),
    [
        (0.02, 10_000, "Invariant", "Holds"),
        (0.045, 1_000, "Nearly invariant", "Nearly holds"),
        (0.06, 1_000, "Nearly invariant", "Nearly holds"),
        (0.1, 10_000, "Leans on the shortcut", "Dips"),
        (-0.1, 10_000, "Leans against the shortcut", "Dips"),
        (0.3, 1_000, "Follows the shortcut", "Drops"),
        (-0.3, 1_000, "Opposes the shortcut", "Drops"),
        (0.1, 20, "Too few test rows", "Too few test rows"),
    ],
)
def test_the_badge_goes_by_the_gaps_interval(gap, rows, on_curve, on_domains):
    one, other = 0.8 + gap / 2, 0.8 - gap / 2
    assert badge(judged(one, other, other, one, rows=(rows,) * 4)) == on_curve
    domains = DomainScore.of_counts(birds(one, other, one, other, rows=(rows,) * 4))
    assert badge(domains.judgement) == on_domains


def test_doubt_leads_only_where_nothing_is_certain_and_says_what_would_settle_it():
    judgement = judged(0.9, 0.8, 0.8, 0.9, rows=(20,) * 4)
    assert judgement.certain is False
    times = int(re.search(r"about (\d+) times as many would settle it", said(judgement))[1])
    assert badge(judged(0.9, 0.8, 0.8, 0.9, rows=(20 * times,) * 4)) != "Too few test rows"


def test_a_tilt_that_may_be_luck_does_not_make_a_guessing_model_nearly_invariant():
    judgement = judged(0.535, 0.465, 0.465, 0.535, rows=(1_000,) * 4)
    assert (judgement.verdict, badge(judgement)) == ("follows-shortcut", "Learned nothing")


def test_with_a_held_out_domain_its_accuracy_leads_beside_erms():
    ours, erm = (
        DomainScore.of_counts(birds(0.9, acc, 0.9, acc, rows=(100,) * 4), "water").judgement
        for acc in (0.7, 0.6)
    )
    assert said(ours, erm) == (
        "It scores 70% on the held-out water (95% interval 63 to 76), beside ERM's 60%; its gap "
        "between domains is 20.0 points."
    )


def test_seeds_that_tilt_both_ways_do_not_cancel():
    together = Judgement.over_seeds([tilted(0.09), tilted(-0.108), tilted(-0.099)])
    assert (together.verdict, together.strength) == ("opposes-shortcut", "slight")
    assert together.gap.value == pytest.approx(0.099)
    assert together.gap_interval == pytest.approx((0.09, 0.108), abs=1e-3)
    assert together.certain and "its seeds tilt both ways" in said(together)


def test_a_few_seeds_go_by_their_range_and_five_by_students_interval():
    few = Judgement.over_seeds([tilted(0.018), tilted(0.18)])
    assert few.gap_interval == pytest.approx((0.018, 0.18))
    assert (badge(few), few.certain) == ("Seeds disagree", False)
    five = Judgement.over_seeds([tilted(gap) for gap in (0.09, 0.18, 0.27, 0.36, 0.45)])
    reach = 2.7764 * 0.09 * 2.5**0.5 / 5**0.5
    assert five.gap_interval == pytest.approx((0.27 - reach, 0.27 + reach), abs=1e-4)


def test_a_gaps_interval_over_seeds_ends_at_the_largest_possible_gap():
    together = Judgement.over_seeds([tilted(0), tilted(0), tilted(0), tilted(0), tilted(0.7)])
    assert together.gap_interval.low == 0


def test_seeds_that_agree_do_not_make_a_tiny_test_set_certain():
    assert Judgement.over_seeds([judged(1, 1, 1, 1, rows=(2,) * 4)] * 5).certain is False


def test_seeds_that_are_uneven_in_opposite_ways_do_not_cancel():
    together = Judgement.over_seeds([judged(1, 0.5, 1, 0.5), judged(0.5, 1, 0.5, 1)])
    assert together.verdict == "uneven"
    assert "in one seed, label landbird is 100% right" in said(together)
