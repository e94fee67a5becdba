"""Every figure that a model can have. JSON, CSV, tables and Python's attributes follow from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from irm_core.scores.betas import DEFAULT_GRID, Grid, is_usual, range_of
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import points
from irm_core.scores.judgement import Estimate


class Detail(IntEnum):
    """How much a table shows. Each level includes those before it."""

    NARROW = 0
    USUAL = 1
    ONE_MODEL = 2
    DATA = 3


@dataclass(frozen=True)
class Measure:
    key: str
    """Its name in JSON, CSV and Python."""
    title: str = field(compare=False)
    meaning: str = field(compare=False)
    estimate: Callable[[Score, Grid], Estimate | None] = field(compare=False)
    """Its value and its interval, or None where it does not apply."""
    better: Literal["higher", "smaller"] | None = "higher"
    """Runs are compared only by figures that have a better way."""
    detail: Detail = Detail.NARROW
    """The first level of table that shows it."""
    noun: str = ""
    """For a sentence or an axis, if the title is too short for that."""
    is_share: bool = True
    """Otherwise it is a difference of shares, and is given in points."""
    of_curve: bool = False
    only_of_audits: bool = False
    span: str = field(default="", compare=False)
    """What follows its title if it is not over the usual β, such as " (β 0.3 to 0.8)"."""

    @property
    def name(self) -> str:
        return self.noun or self.title

    @property
    def heading(self) -> str:
        return self.title + " %" * self.is_share + self.span

    def over(self, grid: Grid, scores: Iterable[Score]) -> "Measure":
        """With its span, where the grid changes it for any of these scores."""
        is_moved = (self.of_curve or self == SECOND_GAP) and not is_usual(grid)
        if is_moved and any(score.has_betas for score in scores):
            return replace(self, span=f" ({range_of(grid)})")
        return self

    def of(self, score: Score | None, grid: Grid = DEFAULT_GRID) -> float | None:
        found = self.estimate(score, grid) if score else None
        return found.value if found else None

    def short(self, value: float) -> str:
        return points(value) + "%" * self.is_share


HELD_OUT = Measure(
    "held_out_acc",
    "Held-out",
    "Held-out is the accuracy on the domain that training never saw.",
    lambda score, _: score.held_out.estimate if score.held_out else None,
    noun="Held-out accuracy",
)
AVERAGE = Measure(
    "avg_acc",
    "Average",
    "Average is the mean accuracy over the test environments.",
    lambda score, grid: score.estimate(score.average(grid), lambda u: u.average(grid)),
    noun="Average accuracy",
    of_curve=True,
)
GAP = Measure(
    "acc_gap",
    "Gap",
    "Gap is the best minus the worst accuracy over the test environments, in points.",
    lambda score, grid: score.gap_estimate(grid) if score.has_groups else None,
    "smaller",
    is_share=False,
    of_curve=True,
)
SECOND_GAP = Measure(
    "second_gap",
    "{Second} gap",
    "Of two shortcuts, the curve and the other figures follow {first}. {Second} gap follows "
    "{second} instead, and the verdict goes by the larger gap.",
    lambda score, grid: (
        score.by_shortcut[1].score.gap_estimate(grid) if score.by_shortcut else None
    ),
    "smaller",
    is_share=False,
)
SIGNED_GAP = Measure(
    "signed_gap",
    "Signed gap",
    "The signed gap is negative if the model opposes the shortcut.",
    lambda score, grid: (
        score.estimate(score.signed_gap(grid), lambda u: u.signed_gap(grid))
        if score.has_groups
        else None
    ),
    None,
    Detail.DATA,
    is_share=False,
    of_curve=True,
)
WORST = Measure(
    "worst_acc",
    "Worst",
    "Worst is the lowest accuracy over the test environments.",
    lambda score, grid: (
        score.estimate(score.worst(grid), lambda u: u.worst(grid)) if score.has_groups else None
    ),
    detail=Detail.USUAL,
    noun="Worst case",
    of_curve=True,
)
WORST_GROUP = Measure(
    "worst_group_acc",
    "Worst group",
    "A group is one label with one value of the shortcut, or with one domain. "
    "The worst group is the one with the lowest accuracy.",
    lambda score, _: score.counts.worst_group if score.counts else None,
    noun="Worst-group accuracy",
)
# It is close to the average on most tasks, so tables of several runs leave it out.
BALANCED = Measure(
    "balanced_acc",
    "Balanced",
    "Balanced accuracy counts every label equally.",
    lambda score, _: score.first.counts.balanced if score.first.counts else None,
    detail=Detail.ONE_MODEL,
    noun="Balanced accuracy",
)
ACCURACY = Measure(
    "accuracy",
    "Accuracy",
    "Accuracy is the plain share of rows that are right.",
    lambda score, _: score.overall and Estimate.of_share(score.overall),
    detail=Detail.ONE_MODEL,
    only_of_audits=True,
)
WEIGHTED = Measure(
    "weighted_acc",
    "Weighted as in training",
    "The weighted accuracy counts each group by its share of the training rows.",
    lambda score, _: score.weighted,
    detail=Detail.ONE_MODEL,
    only_of_audits=True,
)
# Fewer are no better in themselves: a constant answer never flips.
FLIPS = Measure(
    "flip_rate",
    "Flips",
    "Flips are the test examples whose answer changes when only the shortcut does.",
    lambda score, _: score.first.counts.flipped if score.first.counts else None,
    None,
    Detail.USUAL,
)

MEASURES = [
    *(HELD_OUT, AVERAGE, GAP, SECOND_GAP, SIGNED_GAP, WORST),
    *(WORST_GROUP, BALANCED, ACCURACY, WEIGHTED, FLIPS),
]
"""In the order of a table's columns."""


def of_runs() -> list[Measure]:
    return [measure for measure in MEASURES if not measure.only_of_audits]


def present(
    scores: Iterable[Score | None], detail: Detail = Detail.USUAL, grid: Grid = DEFAULT_GRID
) -> list[Measure]:
    """Those that any of the scores has, worded for their shortcuts and for the grid."""
    if not (known := [score for score in scores if score]):
        return [AVERAGE, GAP, WORST]
    found = [
        measure.over(grid, known)
        for measure in MEASURES
        if measure.detail <= detail and any(measure.estimate(s, DEFAULT_GRID) for s in known)
    ]
    pairs = {tuple(name for name, _ in score.by_shortcut) for score in known} - {()}
    first, second = "the first", "second"
    if len(pairs) == 1 and all(score.by_shortcut for score in known):
        of_first = {GAP: "{First} gap", WORST: "Worst by {first}", FLIPS: "{First} flips"}
        found = [replace(m, title=of_first.get(m, m.title)) for m in found]
    if len(pairs) == 1:
        first, second = pairs.pop()
    names = {"first": first, "second": second}
    names |= {key.capitalize(): name[:1].upper() + name[1:] for key, name in names.items()}
    return [
        replace(m, title=m.title.format_map(names), meaning=m.meaning.format_map(names))
        for m in found
    ]


def ranking(scores: Iterable[Score], grid: Grid = DEFAULT_GRID) -> Measure:
    """The accuracy to rank runs by. With a held-out domain, most of an average is training's."""
    known = list(scores)
    is_held_out = {score.held_out is not None for score in known} == {True}
    return HELD_OUT if is_held_out else AVERAGE.over(grid, known)
