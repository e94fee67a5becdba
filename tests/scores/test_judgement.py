import pytest

from irm_core.results import verdicts
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore, ShiftScore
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
    assert "100.0% right with land and 50.0% with water" in verdicts.statement(judgement)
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
    assert verdicts.title(slight) != verdicts.title(erm)
    assert verdicts.words(slight).colour != verdicts.words(erm).colour
    assert "90% of ERM's gap is gone" in verdicts.statement(slight, erm)
    assert "gone" not in verdicts.statement(judged(0.55, 0.45, 0.45, 0.55), erm)


def test_eight_images_cannot_tell_and_that_is_said_first():
    judgement = judged(1, 1, 1, 1, rows=(2,) * 4)
    assert judgement.certain is False
    assert verdicts.statement(judgement).startswith("The data cannot tell")
    assert verdicts.title(judgement) == "Not certain: invariant"
    assert verdicts.words(judgement).colour == "gray"
    assert judged(1, 1, 1, 1).certain is True


def test_seeds_that_tilt_both_ways_do_not_cancel():
    together = Judgement.over_seeds([tilted(0.09), tilted(-0.108), tilted(-0.099)])
    assert (together.verdict, together.strength) == ("opposes-shortcut", "slight")
    assert together.gap.value == pytest.approx(0.099)
    reach = 4.3027 * 0.009 / 3**0.5
    assert together.gap_interval == pytest.approx((0.099 - reach, 0.099 + reach), abs=1e-4)
    assert together.certain


def test_a_gaps_interval_over_seeds_ends_at_the_largest_possible_gap():
    together = Judgement.over_seeds([tilted(0.7), tilted(0.1)])
    assert together.gap_interval == pytest.approx((0, 0.9))
    assert "0.0 to 90.0" in verdicts.statement(together)
    domains = [DomainScore.of_counts(birds(0.9, acc, 0.9, acc)).judgement for acc in (0.2, 0.8)]
    assert Judgement.over_seeds(domains).gap_interval == (0, 1)


def test_seeds_that_agree_do_not_make_a_tiny_test_set_certain():
    assert Judgement.over_seeds([judged(1, 1, 1, 1, rows=(2,) * 4)] * 5).certain is False


def test_seeds_that_are_uneven_in_opposite_ways_do_not_cancel():
    together = Judgement.over_seeds([judged(1, 0.5, 1, 0.5), judged(0.5, 1, 0.5, 1)])
    assert together.verdict == "uneven"
    assert "In one seed, label landbird is 100.0% right" in verdicts.statement(together)
