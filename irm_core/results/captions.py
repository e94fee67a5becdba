"""Sentences about runs. Every figure and every comparison in them is computed from those runs."""

from collections.abc import Mapping, Sequence

from irm_core.results.comparison import SeedGroup, phrase
from irm_core.scores.evaluation import DEFAULT_GRID, VERDICT_MARGIN, Grid, ShiftScore

# Two accuracies closer than this print as the same whole percent, or nearly.
TIE = 0.005


def percent(share: float) -> str:
    return f"{100 * share:.0f}%"


def accuracy_at(group: SeedGroup, beta: float) -> float:
    return group.average([beta]).mean


def courses(labelled: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """How each accuracy goes from one end of the grid to the other."""
    clauses = "; ".join(f"{label} {_course(group, grid)}" for label, group in labelled.items())
    return f"As β goes from {grid[0]:g} to {grid[-1]:g}, {clauses}."


def _course(group: SeedGroup, grid: Grid) -> str:
    first, last = accuracy_at(group, grid[0]), accuracy_at(group, grid[-1])
    if abs(first - last) > VERDICT_MARGIN:
        return f"{'falls' if first > last else 'rises'} from {percent(first)} to {percent(last)}"
    average, gap = percent(group.average(grid).mean), 100 * group.gap(grid).mean
    if gap > 100 * VERDICT_MARGIN:
        return f"averages {average}, but its seeds tilt both ways (gap {gap:.0f} points)"
    return f"stays near {average} (gap {gap:.1f} points)"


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
        size, steps = phrase("batch_size", group.config.batch_size), group.runs[0].steps
        average, gap = percent(group.average(grid).mean), 100 * group.gap(grid).mean
        return f"{size} ({average}, gap {gap:.0f}, {steps:,} steps)"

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
