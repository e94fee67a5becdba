"""The one badge of a result. It goes by the gap's interval, and so claims only what is certain."""

from enum import Enum

from irm_core.common.text import shortened
from irm_core.scores.intervals import Interval, is_over
from irm_core.scores.judgement import SLIGHT_LIMIT, VERDICT_MARGIN, Judgement


class Grade(Enum):
    """Its value is the badge, with a place for the shortcut's name."""

    DIVERGED = "Diverged"
    COLLAPSED = "Learned nothing"
    UNEVEN = "Uneven"
    INVARIANT = "Invariant"
    NEARLY_INVARIANT = "Nearly invariant"
    LEANS = "Leans on {}"
    FOLLOWS = "Follows {}"
    RELIES = "Relies on {}"
    LEANS_AGAINST = "Leans against {}"
    OPPOSES = "Opposes {}"
    HOLDS = "Holds"
    NEARLY_HOLDS = "Nearly holds"
    DIPS = "Dips"
    DROPS = "Drops"
    FEW_ROWS = "Too few test rows"
    SEEDS_DISAGREE = "Seeds disagree"


def grade(judgement: Judgement | None) -> Grade:
    """A run with no judgement has diverged."""
    if judgement is None:
        return Grade.DIVERGED
    if judgement.verdict in ("collapsed", "uneven"):
        return Grade[judgement.verdict.upper()]
    gap, on_curve = gap_span(judgement), judgement.slope is not None
    if is_over(gap.low, VERDICT_MARGIN):
        return _of_tilt(judgement)
    if is_over(gap.high, SLIGHT_LIMIT):
        return Grade.SEEDS_DISAGREE if judgement.gap.goes_by_seeds else Grade.FEW_ROWS
    if judgement.is_near_chance:  # a tilt that may be luck does not make it nearly invariant
        return Grade.COLLAPSED
    if is_over(gap.high, VERDICT_MARGIN):
        return Grade.NEARLY_INVARIANT if on_curve else Grade.NEARLY_HOLDS
    return Grade.INVARIANT if on_curve else Grade.HOLDS


def _of_tilt(judgement: Judgement) -> Grade:
    is_strong = judgement.strength == "strong"
    if judgement.slope is None:
        return Grade.DROPS if is_strong else Grade.DIPS
    if judgement.slope < 0 and judgement.has_direction:
        return Grade.OPPOSES if is_strong else Grade.LEANS_AGAINST
    if not is_strong:
        return Grade.LEANS
    # Only its user knows whether a column is a shortcut or a real symptom.
    return Grade.RELIES if judgement.column else Grade.FOLLOWS


def gap_span(judgement: Judgement) -> Interval:
    """The oldest records have no interval, and go by the gap itself."""
    return judgement.gap_interval or Interval(judgement.gap.value, judgement.gap.value)


def shortcut_name(judgement: Judgement, usual: str = "the shortcut") -> str:
    if column := judgement.column:
        return f"the {column}" if column in ("attribute", "environment") else shortened(column)
    return f"the {shortened(judgement.shortcut)}" if judgement.shortcut else usual


def badge(judgement: Judgement | None) -> str:
    return grade(judgement).value.format(judgement and shortcut_name(judgement))
