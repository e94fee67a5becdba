"""Sentences about runs. Every figure and every comparison in them is computed from those runs."""

from collections.abc import Mapping, Sequence

from irm_core.comparison import SeedGroup, number_text
from irm_core.evaluation import DEFAULT_GRID, VERDICT_MARGIN, Grid, ShiftScore

# Two accuracies closer than this print as the same whole percent, or nearly.
TIE = 0.005


def percent(share: float) -> str:
    return f"{100 * share:.0f}%"


def accuracy_at(group: SeedGroup, beta: float) -> float:
    return group.average([beta]).mean


def course(label: str, group: SeedGroup, grid: Grid = DEFAULT_GRID) -> str:
    """How accuracy goes from one end of the grid to the other."""
    low, high = grid[0], grid[-1]
    first, last = accuracy_at(group, low), accuracy_at(group, high)
    if abs(first - last) > VERDICT_MARGIN:
        verb = "falls" if first > last else "rises"
        return (
            f"{label} {verb} from {percent(first)} at β = {low:g} to {percent(last)} at {high:g}."
        )
    average, gap = percent(group.average(grid).mean), 100 * group.gap(grid).mean
    if gap > 100 * VERDICT_MARGIN:
        return f"{label} averages {average}, but its seeds tilt both ways (gap {gap:.0f} points)."
    return f"{label} stays near {average}, with a gap of {gap:.1f} points."


def courses(labelled: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    return " ".join(course(label, group, grid) for label, group in labelled.items())


def winner(labelled: Mapping[str, SeedGroup], beta: float) -> str:
    """Who a test at one β would crown, and what that test cannot see."""
    scores = {label: accuracy_at(group, beta) for label, group in labelled.items()}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    opening = f"Tested only at β = {beta:g},"
    if scores[best] - scores[second] < TIE:
        return f"{opening} {best} and {second} tie at {percent(scores[best])}."
    worst = {label: group.worst().mean for label, group in labelled.items()}
    safest = max(worst, key=worst.__getitem__)
    verdict = f"{opening} {best} wins with {percent(scores[best])}."
    if safest == best:
        return f"{verdict} It also has the best worst case, {percent(worst[best])}."
    return (
        f"{verdict} Yet its worst case is {percent(worst[best])}, "
        f"while {safest} keeps {percent(worst[safest])}."
    )


def batch_size_effect(label: str, groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """One method's best and worst batch size. The groups differ in nothing else."""

    def at(group: SeedGroup) -> str:
        return (
            f"batch {number_text(group.config.batch_size)} ({percent(group.average(grid).mean)}, "
            f"gap {100 * group.gap(grid).mean:.0f}, {group.runs[0].steps:,} steps)"
        )

    ranked = sorted(groups, key=lambda group: group.average(grid).mean)
    if len(ranked) == 1:
        return f"{label} has one result so far: {at(ranked[0])}."
    return f"{label} averages most at {at(ranked[-1])} and least at {at(ranked[0])}."


def sampling_error(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """The uncertainty that the finite test set leaves in a curve. Empty if there is no curve."""
    errors = [
        max(score.standard_error(grid[0]), score.standard_error(grid[-1]))
        for group in groups
        for score in group.scores
        if isinstance(score, ShiftScore)
    ]
    if not errors:
        return ""
    return f"The finite test set adds a standard error of up to {100 * max(errors):.1f} points."
