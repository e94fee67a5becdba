"""One headline for several sets of seeds. A single one has its own."""

from collections.abc import Mapping, Sequence

from irm_core.common.plurals import joined
from irm_core.config.presets import ADAPTED
from irm_core.results import slices
from irm_core.results.groups import SeedGroup, erm_beside
from irm_core.results.naming import phrase, short_label
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.headlines import Wording, fits, sentence
from irm_core.scores.intervals import is_over, points
from irm_core.scores.judgement import SLIGHT_LIMIT, VERDICT_MARGIN

# Two accuracies closer than this print as the same whole percent, or nearly.
TIE = 0.005


def of_groups(by_label: Mapping[str, SeedGroup]) -> str:
    """ERM, or else the weakest, against the strongest of the others."""
    if not by_label:
        return ""
    ranked = sorted(by_label.items(), key=lambda item: _merit(item[1]))
    first = next((item for item in ranked if item[1].config.method == "erm"), ranked[0])
    label, best = next((item for item in reversed(ranked) if item is not first), first)
    erm = erm_beside(best, by_label.values())
    if best is first[1] or not (best.judgement and first[1].judgement) or best.judgement.held_out:
        return best.headline_beside(erm)
    one = Wording(first[1].judgement, first[1].names[1])
    other = Wording(best.judgement, best.names[1], erm)
    for brief in (False, True):
        opening = f"{short_label(first[0])} {one.clause(brief=brief)}"
        if fits(core := f"{opening}, while {short_label(label)} {other.clause()}"):
            return sentence(core, other.gone())
    return best.headline_beside(erm)


def at_one_beta(by_label: Mapping[str, SeedGroup], beta: float) -> str:
    """Who a test at one β would crown, and what that test cannot see."""
    scores = {label: group.average([beta]).mean for label, group in by_label.items()}
    worst = {label: group.worst().mean for label, group in by_label.items()}
    (best, *tied), safest = _leaders(scores), _leaders(worst)
    opening = f"Tested only at β={beta:g},"
    if tied:
        return f"{opening} {joined([best, *tied])} tie at {max(scores.values()):.0%}."
    wins = f"{opening} {best} wins with {scores[best]:.0%}"
    if best in safest:
        has = "has" if len(safest) == 1 else "shares"
        return f"{wins}, and it also {has} the best worst case, {worst[best]:.0%}."
    return (
        f"{wins}, yet its worst case is {worst[best]:.0%}, while {safest[0]} keeps "
        f"{worst[safest[0]]:.0%}."
    )


def least_distance(groups: Sequence[SeedGroup]) -> str:
    """For each method, the closest training β values from which on its gap stays small."""
    clauses = []
    for line in slices.slices(groups, ["train_betas"]):
        gaps = {slices.distance(betas): own.gap().mean for (betas,), own in line.groups.items()}
        large = [distance for distance, gap in gaps.items() if is_over(gap, SLIGHT_LIMIT)]
        enough = [distance for distance in gaps if distance > max(large, default=-1)]
        least = f"{min(enough):g}" if enough else f"over {max(gaps):g}"
        clauses.append(f"{least} for {line.label}")
    return (
        f"To keep the gap within {100 * SLIGHT_LIMIT:.0f} points, the training β values must "
        f"differ by {joined(clauses)}."
    )


def of_batch_sizes(groups: Sequence[SeedGroup], hold: str, grid: Grid = DEFAULT_GRID) -> str:
    """Whether batch size matters, told by the method that it moves most."""
    measure = catalogue.ranking((score for group in groups for score in group.scores), grid)
    lines = {
        line.label: sorted(
            (spread.mean, phrase("batch_size", size))
            for (size,), group in line.groups.items()
            if (spread := group.spread(measure, grid))
        )
        for line in slices.slices([group for group in groups if group.scores], ["batch_size"])
    }
    moved = {label: line[-1][0] - line[0][0] for label, line in lines.items() if len(line) > 1}
    if not moved:
        return "Results at two batch sizes will show whether batch size matters."
    label, name = max(moved, key=moved.__getitem__), measure.name.lower() + measure.span
    opening = "With adapted settings" if hold == ADAPTED else f"At fixed {hold}"
    if not is_over(moved[label], VERDICT_MARGIN):
        every = [accuracy for line in lines.values() for accuracy, _ in line]
        low, high = f"{min(every):.0%}", f"{max(every):.0%}"
        span = f"at {low}" if low == high else f"between {low} and {high}"
        return (
            f"{opening}, batch size barely matters: {name} stays {span}, "
            f"and no method moves by more than {points(moved[label])} points."
        )
    (least, worst_size), *_, (most, best_size) = lines[label]
    return (
        f"{opening}, batch size matters: {short_label(label)}'s {name} is {most:.0%} at "
        f"{best_size}, but {least:.0%} at {worst_size}."
    ).replace("at full", "at the full")


def _merit(group: SeedGroup) -> tuple[bool, float]:
    """A model that learned nothing never leads, however flat it is."""
    if not (judgement := group.judgement):
        return False, -1.0
    if judgement.held_out_acc:
        return not judgement.is_near_chance, judgement.held_out_acc.value
    return not judgement.is_near_chance, judgement.average - judgement.gap.value / 2


def _leaders(values: Mapping[str, float]) -> list[str]:
    """The best, and all that tie with it."""
    best = max(values.values())
    return [n for n, v in values.items() if best - v < TIE or round(v, 2) == round(best, 2)]
