"""Sentences about runs. Every figure and every comparison in them is computed from those runs."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from irm_core.common.plurals import joined
from irm_core.config import RunConfig
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.results.naming import TASK_FIELDS, phrase
from irm_core.runs.run import rounding_note
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid, is_usual, range_of
from irm_core.scores.evaluation import Score
from irm_core.scores.shortcuts import TwoShortcutScore

# A mean line that is this much flatter than its seeds' lines needs explaining.
HIDDEN_TILT = 0.005


def flat_lines(labelled: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """Why a mean line looks flatter than its gap says. It is empty if none does."""
    names = [
        label
        for label, group in labelled.items()
        if group.scores
        and group.scores[0].has_betas
        and group.gap(grid).mean - abs(fmean(s.signed_gap(grid) for s in group.scores))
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


def task(configs: Sequence[RunConfig]) -> str:
    """What they all learn. Their labels name whatever differs."""
    values = {name: {getattr(config, name) for config in configs} for name in TASK_FIELDS}
    shared = {name: own.pop() for name, own in values.items() if len(own) == 1}
    parts = [phrase(name, value) for name, value in shared.items() if value]
    return f"The task: {'; '.join(parts)}." * bool(parts)


def environments(scores: Iterable[Score], grid: Grid) -> str:
    """What the average, the gap and the worst case are taken over."""
    over_betas = f"The test environments are {len(grid)} β from {min(grid):g} to {max(grid):g}."
    if not is_usual(grid):
        over_betas += f" Verdicts always use {range_of()}."
    kinds = sorted({score.has_betas for score in scores}, reverse=True)
    return " ".join(over_betas if has_betas else TERMS["domains"] for has_betas in kinds)
