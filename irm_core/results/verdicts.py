"""What stands behind a badge: its meaning and its figures."""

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


_SURELY_SMALL = "Accuracy is above chance, and the gap's interval ends at 5 points or under."
_NEARLY = "The gap may be over 5 points, but its interval ends at 15 or under."
_UNSETTLED = "The gap could be under 5 points or over 15."

MEANINGS = {
    Grade.INVARIANT: Meaning("green", _SURELY_SMALL),
    Grade.NEARLY_INVARIANT: Meaning("green", _NEARLY),
    Grade.LEANS: Meaning("yellow", "Accuracy changes by 5 to 15 points with β."),
    Grade.FOLLOWS: Meaning("red", "Accuracy falls by more than 15 points as β rises."),
    Grade.RELIES: Meaning(
        "red",
        "Accuracy changes by more than 15 points with this column. Whether that is a shortcut or "
        "a real sign of the label is for you to say.",
    ),
    Grade.LEANS_AGAINST: Meaning("yellow", "Accuracy rises by 5 to 15 points with β."),
    Grade.OPPOSES: Meaning(
        "red",
        "Accuracy rises by more than 15 points with β. Using a shortcut in reverse is no more "
        "invariant than following it.",
    ),
    Grade.HOLDS: Meaning("green", _SURELY_SMALL),
    Grade.NEARLY_HOLDS: Meaning("green", _NEARLY),
    Grade.DIPS: Meaning("yellow", "Accuracy differs by 5 to 15 points between domains."),
    Grade.DROPS: Meaning("red", "Accuracy differs by over 15 points between domains."),
    Grade.UNEVEN: Meaning(
        "violet",
        "Two groups of one label differ by more than 10 points, and not by luck. The gap hides it.",
    ),
    Grade.FEW_ROWS: Meaning("gray", _UNSETTLED),
    Grade.SEEDS_DISAGREE: Meaning("gray", _UNSETTLED),
    Grade.COLLAPSED: Meaning(
        "gray",
        "With every label counted equally, accuracy is near chance, so a small gap means nothing.",
    ),
    Grade.DIVERGED: Meaning("gray", "The loss stopped being a finite number."),
}


def meaning(judgement: Judgement | None) -> Meaning:
    return MEANINGS[badges.grade(judgement)]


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


def with_range(headline: str, grid: Grid, judgements: Iterable[Judgement | None]) -> str:
    """The same for an export or the terminal, which have no small print."""
    scope = judged_over(grid, judgements)
    return headline + f" That is {scope}." * bool(scope)


def heading(grid: Grid, judgements: Iterable[Judgement | None]) -> str:
    return f"Verdict {judged_over(grid, judgements)}".strip()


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
