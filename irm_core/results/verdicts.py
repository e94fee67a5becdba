"""What stands behind a badge: its meaning, its figures and what to try next."""

from collections.abc import Iterable
from typing import NamedTuple

from irm_core.results.groups import SeedGroup
from irm_core.scores import badges
from irm_core.scores.badges import Grade
from irm_core.scores.betas import Grid, is_usual, range_of
from irm_core.scores.intervals import points
from irm_core.scores.judgement import Judgement


class Meaning(NamedTuple):
    colour: str
    text: str
    advice: str
    advice_without_penalty: str = ""


_HARDER = "Try other seeds, or training β values that are closer together, to see if it holds."
_OTHER_DOMAINS = "Try holding out each of the other domains."
_STRONGER = (
    "Try a larger penalty weight and loss gain, more steps, or another seed.",
    "Try a method with a penalty, such as IRMv1.",
)
_WEAKER = (
    "Try a smaller penalty weight, or fewer steps after the warm-up.",
    "Try other seeds: the tilt may be chance.",
)
_COMPARE = (
    "Compare with ERM on the same held-out domain.",
    "Compare with other methods on the same held-out domain.",
)
_OF_TWO = (
    "A penalty can only remove a shortcut whose β differs between the training environments. "
    "Let both differ, or try Reweight, which is told both."
)
_SURELY_SMALL = "Accuracy is above chance, and the gap's interval ends at 5 points or under."
_NEARLY = "The gap may be over 5 points, but its interval ends at 15 or under."
_FALLS = "Accuracy falls by more than 15 points as β rises."
_UNSETTLED = "The gap could be under 5 points or over 15."

MEANINGS = {
    Grade.INVARIANT: Meaning("green", _SURELY_SMALL, _HARDER),
    Grade.NEARLY_INVARIANT: Meaning("green", _NEARLY, _HARDER),
    Grade.LEANS: Meaning("yellow", "Accuracy changes by 5 to 15 points with β.", *_STRONGER),
    Grade.FOLLOWS: Meaning("red", _FALLS, *_STRONGER),
    Grade.RELIES: Meaning(
        "red",
        "Accuracy changes by more than 15 points with this column. Whether that is a shortcut or "
        "a real sign of the label is for you to say.",
        *_STRONGER,
    ),
    Grade.LEANS_AGAINST: Meaning("yellow", "Accuracy rises by 5 to 15 points with β.", *_WEAKER),
    Grade.OPPOSES: Meaning(
        "red",
        "Accuracy rises by more than 15 points with β. Using a shortcut in reverse is no more "
        "invariant than following it.",
        *_WEAKER,
    ),
    Grade.HOLDS: Meaning("green", _SURELY_SMALL, _OTHER_DOMAINS),
    Grade.NEARLY_HOLDS: Meaning("green", _NEARLY, _OTHER_DOMAINS),
    Grade.DIPS: Meaning("yellow", "Accuracy differs by 5 to 15 points between domains.", *_COMPARE),
    Grade.DROPS: Meaning("red", "Accuracy differs by over 15 points between domains.", *_COMPARE),
    Grade.UNEVEN: Meaning(
        "violet",
        "Two groups of one label differ by more than 10 points, and not by luck. The gap hides it.",
        "Look at the worst group, and try worst-group selection or GroupDRO.",
    ),
    Grade.FEW_ROWS: Meaning("gray", _UNSETTLED, "Test it on more rows."),
    Grade.SEEDS_DISAGREE: Meaning("gray", _UNSETTLED, "Train more seeds."),
    Grade.COLLAPSED: Meaning(
        "gray",
        "With every label counted equally, accuracy is near chance, so a small gap means nothing.",
        "Try a smaller penalty weight, a longer warm-up, or a larger batch.",
        "Try more steps, a smaller learning rate, or a smaller L2 weight.",
    ),
    Grade.DIVERGED: Meaning(
        "gray",
        "The loss stopped being a finite number.",
        "Try a smaller learning rate or penalty weight.",
        "Try a smaller learning rate.",
    ),
}


def meaning(judgement: Judgement | None) -> Meaning:
    return MEANINGS[badges.grade(judgement)]


def advice(judgement: Judgement | None, *, penalised: bool) -> str:
    if judgement and judgement.shortcut and badges.grade(judgement) in (Grade.LEANS, Grade.FOLLOWS):
        return _OF_TWO
    found = meaning(judgement)
    return found.advice if penalised else found.advice_without_penalty or found.advice


def above_ceiling(judgement: Judgement) -> str:
    """It is empty unless accuracy at β = 0.5 is clearly more than the label noise allows."""
    first = (judgement.by_shortcut or [judgement])[0]
    if not (first.at_half and judgement.beats_ceiling):
        return ""
    name = badges.shortcut_name(first)
    return (
        f"At β = 0.5, where {name} is no help, it scores {first.at_half.value:.1%}. Label noise "
        f"allows only {first.ceiling:.0%} without a shortcut, so it is using another one."
    )


def explanation(judgement: Judgement | None) -> str:
    """What the badge means, and the gaps behind it."""
    if judgement is None:
        return meaning(None).text
    sizes = map(_size, judgement.by_shortcut or [judgement])
    return " ".join([meaning(judgement).text, *sizes])


def statement(judgement: Judgement) -> str:
    """The line below a headline, where there is no tooltip."""
    return f"{badges.badge(judgement)}. {explanation(judgement)} {above_ceiling(judgement)}".strip()


def _size(judgement: Judgement) -> str:
    gap = "mean gap" if judgement.seeds > 1 else "gap"
    whose = f" for {badges.shortcut_name(judgement)}" * bool(judgement.shortcut)
    whose += f" over {range_of()}" * (judgement.slope is not None)
    span = judgement.gap_interval
    ends = f" ({judgement.gap.interval_name}: {span.percent()})" if span else ""
    return f"The {gap}{whose} is {points(judgement.gap.value)} points{ends}."


def judged_over(grid: Grid, judgements: Iterable[Judgement | None]) -> str:
    """The range behind headlines and badges, where the figures beside them have another."""
    on_curve = any(own and own.slope is not None for own in judgements)
    return f"over {range_of()}" * (on_curve and not is_usual(grid))


def remarks(group: SeedGroup) -> list[str]:
    """What a badge must not be read without. A mean would hide the seeds that failed."""
    counts, seeds = group.verdicts(), len(group.runs)
    hidden = {"diverged": "diverged", "collapsed": "learned nothing", "uneven": "uneven"}
    failed = [
        f"{counts[name]} of {seeds} seeds {words}"
        for name, words in hidden.items()
        if 0 < counts.get(name, 0) < seeds
    ]
    is_above = bool(group.judgement and group.judgement.beats_ceiling)
    is_oracle = group.config.selection == "oracle"
    return ["above the ceiling"] * is_above + ["picked on test data"] * is_oracle + failed
