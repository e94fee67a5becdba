"""Sentences about runs. Every figure and every comparison in them is computed from those runs."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from irm_core.common.plurals import joined
from irm_core.results import slices
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.results.naming import phrase
from irm_core.runs.run import rounding_note
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import is_over
from irm_core.scores.judgement import SLIGHT_LIMIT, VERDICT_MARGIN
from irm_core.scores.shortcuts import TwoShortcutScore

# Two accuracies closer than this print as the same whole percent, or nearly.
TIE = 0.005
# A mean line that is this much flatter than its seeds' lines needs explaining.
HIDDEN_TILT = 0.005


def accuracy_at(group: SeedGroup, beta: float) -> float:
    return group.average([beta]).mean


def courses(labelled: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """How each accuracy goes from one end of the grid to the other."""
    clauses = "; ".join(f"{label} {_course(group, grid)}" for label, group in labelled.items())
    return f"As β goes from {grid[0]:g} to {grid[-1]:g}, {clauses}."


def _course(group: SeedGroup, grid: Grid) -> str:
    first, last = accuracy_at(group, grid[0]), accuracy_at(group, grid[-1])
    if is_over(abs(first - last), VERDICT_MARGIN):
        return f"{'falls' if first > last else 'rises'} from {first:.0%} to {last:.0%}"
    average, gap = group.average(grid).mean, group.gap(grid).mean
    if is_over(gap, VERDICT_MARGIN):
        return f"averages {average:.0%}, but its seeds tilt both ways (gap {100 * gap:.1f} points)"
    return f"stays near {average:.0%} (gap {100 * gap:.1f} points)"


def flat_lines(labelled: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """Why a mean line looks flatter than its gap says. It is empty if none does."""
    names = [
        label
        for label, group in labelled.items()
        if group.scores
        and group.scores[0].has_betas
        and group.gap(grid).mean - abs(accuracy_at(group, grid[0]) - accuracy_at(group, grid[-1]))
        > HIDDEN_TILT
    ]
    if not names:
        return ""
    return (
        f"The seeds of {joined(names)} tilt both ways, so the mean line is flatter than a typical "
        "seed's. The gap is the mean of each seed's own gap."
    )


def flips(labelled: Mapping[str, SeedGroup]) -> str:
    """How many answers depend on the shortcut. It is empty where that was not measured."""
    found = {
        label: f"{rate.mean:.0%}"
        for label, group in labelled.items()
        if (rate := group.spread(catalogue.FLIPS))
    }
    if not found:
        return ""
    (label, share), *others = found.items()
    clauses = [f"{label} changes {share} of its answers", *(f"{n} changes {r}" for n, r in others)]
    return f"When only the shortcut is repainted, {joined(clauses)}."


def both_wrong(scores: Sequence[TwoShortcutScore]) -> str:
    right, wrong = (fmean(score.accuracy_at(beta, beta) for score in scores) for beta in (0, 1))
    return (
        f"It scores {right:.0%} where both shortcuts are right, and {wrong:.0%} where "
        "both are wrong."
    )


def _leaders(values: Mapping[str, float]) -> list[str]:
    """The best, and all that tie with it."""
    best = max(values.values())
    return [n for n, v in values.items() if best - v < TIE or round(v, 2) == round(best, 2)]


def winner(labelled: Mapping[str, SeedGroup], beta: float) -> str:
    """Who a test at one β would crown, and what that test cannot see."""
    scores = {label: accuracy_at(group, beta) for label, group in labelled.items()}
    best, *tied = _leaders(scores)
    opening = f"Tested only at β = {beta:g},"
    if tied:
        return f"{opening} {joined([best, *tied])} tie at {max(scores.values()):.0%}."
    worst = {label: group.worst().mean for label, group in labelled.items()}
    safest = _leaders(worst)
    verdict = f"{opening} {best} wins with {scores[best]:.0%}."
    if best in safest:
        has = "has" if len(safest) == 1 else "shares"
        return f"{verdict} It also {has} the best worst case, {worst[best]:.0%}."
    return (
        f"{verdict} Yet its worst case is {worst[best]:.0%}, while {joined(safest)} "
        f"{'keeps' if len(safest) == 1 else 'keep'} {max(worst.values()):.0%}."
    )


def least_distance(groups: Sequence[SeedGroup]) -> str:
    """For each method, the closest training β values from which on its gap stays small."""
    clauses = []
    for line in slices.slices(groups, ["train_betas"]):
        gaps = {slices.distance(betas): own.gap().mean for (betas,), own in line.groups.items()}
        large = [distance for distance, gap in gaps.items() if is_over(gap, SLIGHT_LIMIT)]
        enough = [distance for distance in gaps if distance > max(large, default=-1)]
        least = f"{min(enough):g}" if enough else f"more than {max(gaps):g}"
        clauses.append(f"{line.label} needs {least}")
    return (
        f"Of these distances, {joined(clauses)} to keep the mean gap within "
        f"{100 * SLIGHT_LIMIT:.0f} points."
    )


def batch_size_effect(label: str, groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """One method's best and worst batch sizes. The groups differ in nothing else."""
    headline = catalogue.ranking(score for group in groups for score in group.scores)
    where = " on the held-out domain" * (headline is catalogue.HELD_OUT)

    def accuracy(group: SeedGroup) -> float:
        return (group.spread(headline, grid) or group.average(grid)).mean

    def at(group: SeedGroup) -> str:
        size, steps = phrase("batch_size", group.config.batch_size), group.runs[0].steps
        average, gap = accuracy(group), 100 * group.gap(grid).mean
        return f"{size} ({average:.0%} and gap {gap:.0f} after {phrase('steps', steps)})"

    if len(groups) == 1:
        return f"{label} has one result so far: {at(groups[0])}."
    averages = {at(group): accuracy(group) for group in groups}
    most, least = _leaders(averages), _leaders({name: -v for name, v in averages.items()})
    if set(most) & set(least):
        return f"{label} averages about {max(averages.values()):.0%}{where} at every batch size."
    return f"{label} averages most{where} at {joined(most)}, and least at {joined(least)}."


def sampling_error(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """The uncertainty that the finite test set leaves, where the records say."""
    ends = (grid[0], grid[-1])
    reaches = [
        max(span.high - accuracy, accuracy - span.low)
        for group in groups
        for score in group.scores
        if score.uncertainty
        for accuracy, span in zip(
            score.accuracies(ends), score.uncertainty.curve(ends), strict=True
        )
    ]
    if not reaches:
        return ""
    return (
        f"The test set is finite, so an accuracy may be off by up to {100 * max(reaches):.1f} "
        "points (95% interval)."
    )


def drawn_betas(groups: Sequence[SeedGroup]) -> str:
    """Where small groups rounded a training β."""
    notes = (rounding_note(g.config.train_betas, g.runs[0].drawn_betas) for g in groups)
    return " ".join(filter(None, dict.fromkeys(notes)))


def environments(scores: Iterable[Score], grid: Grid) -> str:
    """What the average, the gap and the worst case are taken over."""
    over_betas = f"The test environments are {len(grid)} β from {min(grid):g} to {max(grid):g}."
    if tuple(grid) != DEFAULT_GRID:
        over_betas += f" {TERMS['verdict grid']}"
    kinds = sorted({score.has_betas for score in scores}, reverse=True)
    return " ".join(over_betas if has_betas else TERMS["domains"] for has_betas in kinds)
