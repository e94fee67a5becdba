"""Verdicts in plain words: which one, how much and how sure."""

from dataclasses import dataclass, replace

from irm_core.results.groups import SeedGroup
from irm_core.scores.intervals import is_over
from irm_core.scores.judgement import Judgement


@dataclass(frozen=True)
class Verdict:
    title: str
    meaning: str
    advice: str
    advice_without_penalty: str = ""
    colour: str = "red"

    def advice_for(self, *, penalised: bool) -> str:
        return self.advice if penalised else self.advice_without_penalty or self.advice


VERDICTS = {
    "invariant": Verdict(
        "Invariant",
        "Accuracy is well above chance and barely depends on β.",
        "Try other seeds, or training β values that are closer together, to see if it holds.",
        colour="green",
    ),
    "follows-shortcut": Verdict(
        "Follows the shortcut",
        "Accuracy falls as β rises: the model relies on the shortcut.",
        "Try a larger penalty weight and loss gain, more steps, or another seed.",
        "Try a method with a penalty, such as IRMv1.",
    ),
    "opposes-shortcut": Verdict(
        "Opposes the shortcut",
        "Accuracy rises with β: the model uses the shortcut in reverse, "
        "which is no more invariant than following it.",
        "Try a smaller penalty weight, or fewer steps after the warm-up.",
        "Try other seeds: the tilt may be chance.",
    ),
    "uneven": Verdict(
        "Uneven",
        "The gap is small, but it hides groups of one label that the model treats differently.",
        "Look at the worst group, and try worst-group selection or GroupDRO.",
        colour="violet",
    ),
    "collapsed": Verdict(
        "Collapsed",
        "With every label counted equally, accuracy is near chance. The model learned nothing "
        "useful, so a small gap means nothing.",
        "Try a smaller penalty weight, a longer warm-up, or a larger batch.",
        "Try more steps, a smaller learning rate, or a smaller L2 weight.",
        colour="gray",
    ),
    "diverged": Verdict(
        "Diverged",
        "The loss stopped being a finite number, so there is no model to test.",
        "Try a smaller learning rate or penalty weight.",
        "Try a smaller learning rate.",
        colour="gray",
    ),
    "holds": Verdict(
        "Holds across domains",
        "Accuracy is within 5 points on every domain.",
        "Try holding out each of the other domains.",
        colour="green",
    ),
    "drops": Verdict(
        "Drops on some domains",
        "Accuracy differs by more than 15 points between domains.",
        "Compare with ERM on the same held-out domain.",
        "Compare with other methods on the same held-out domain.",
    ),
}

_SLIGHT = {
    "follows-shortcut": ("Leans on the shortcut", "Accuracy falls slightly as β rises."),
    "opposes-shortcut": ("Leans against the shortcut", "Accuracy rises slightly with β."),
    "drops": ("Dips on some domains", "Accuracy differs slightly between domains."),
}
NOT_CERTAIN = "Not certain"
_GUESS_LIMIT = 0.30


def words(judgement: Judgement | None) -> Verdict:
    """A slight gap has words of its own. A run with no judgement has diverged."""
    if judgement is None:
        return VERDICTS["diverged"]
    found = VERDICTS[judgement.verdict]
    if judgement.strength == "slight" and judgement.verdict in _SLIGHT:
        name, meaning = _SLIGHT[judgement.verdict]
        found = replace(found, title=name, meaning=meaning, colour="yellow")
    if judgement.shortcut:
        found = _naming(found, judgement)
    return replace(found, colour="gray") if _is_a_guess(judgement) else found


def _naming(found: Verdict, judgement: Judgement) -> Verdict:
    """Of two shortcuts, the words say which one they are about."""
    name = f"the {judgement.shortcut}"
    meaning = found.meaning.replace("the shortcut", name).replace(" β", f" {name}'s β")
    found = replace(found, title=found.title.replace("the shortcut", name), meaning=meaning)
    if judgement.verdict != "follows-shortcut":
        return found
    advice = (
        "A penalty can only remove a shortcut whose β differs between the training environments. "
        "Let both differ, or try Reweight, which is told both."
    )
    return replace(found, advice=advice, advice_without_penalty=advice)


def above_ceiling(judgement: Judgement) -> str:
    """It is empty unless accuracy at β = 0.5 is clearly more than the label noise allows."""
    first = (judgement.by_shortcut or [judgement])[0]
    if not (first.at_half and judgement.beats_ceiling):
        return ""
    name = f"the {first.shortcut or 'shortcut'}"
    return (
        f"At β = 0.5, where {name} is no help, it scores {first.at_half.value:.1%}. Label noise "
        f"allows only {first.ceiling:.0%} without a shortcut, so it is using another one."
    )


def _is_a_guess(judgement: Judgement) -> bool:
    """The data allows both no gap and a large one, or both a collapse and a useful model."""
    spans = {"gap": judgement.gap.interval, "collapse": judgement.lead.interval}
    return any(
        is_over(span.high, _GUESS_LIMIT) for name in judgement.doubts if (span := spans[name])
    )


def title(judgement: Judgement | None) -> str:
    """For a table's cell, such as "Not certain: invariant"."""
    name = words(judgement).title
    return f"{NOT_CERTAIN}: {name.lower()}" if judgement and judgement.doubts else name


def statement(judgement: Judgement, erm: Judgement | None = None) -> str:
    """The whole verdict as plain text, with any doubt first."""
    parts = [doubt(judgement), f"{words(judgement).title}.", explanation(judgement, erm)]
    if parts[0]:
        parts[1] = f"As measured: {parts[1].lower()}"
    return " ".join(filter(None, parts))


def doubt(judgement: Judgement) -> str:
    """What the data cannot tell. It is empty if the verdict is certain."""
    questions = {
        "gap": "the gap is over 5 points",
        "collapse": "the model is better than chance",
    }
    if not judgement.doubts:
        return ""
    open_ = ", or whether ".join(questions[name] for name in judgement.doubts)
    cure = "More seeds or test examples" if judgement.seeds > 1 else "More test examples"
    return f"The data cannot tell whether {open_}. {cure} would help."


def explanation(judgement: Judgement, erm: Judgement | None = None) -> str:
    """What the verdict means, and its figures. `erm` is that of ERM on the same task."""
    parts = [words(judgement).meaning, _size(judgement)]
    if judgement.verdict == "uneven" and (found := judgement.contrast):
        better, worse = found
        opening = (
            "Label" if judgement.seeds == 1 or better in judgement.cells else "In one seed, label"
        )
        parts.append(
            f"{opening} {better.label} is {better.acc:.1%} right with {better.group} "
            f"and {worse.acc:.1%} with {worse.group}."
        )
    if (share := share_gone(judgement, erm)) is not None:
        parts.append(f"{share:.0%} of ERM's gap is gone.")
    parts += [
        f"The {other.shortcut}'s gap is {100 * other.gap.value:.1f} points."
        for other in judgement.by_shortcut
        if other.shortcut != judgement.shortcut
    ]
    return " ".join(filter(None, [*parts, above_ceiling(judgement)]))


def _size(judgement: Judgement) -> str:
    several = judgement.seeds > 1
    whose = f"{judgement.shortcut}'s " if judgement.shortcut else ""
    subject = f"Over {judgement.seeds} seeds, the {whose}mean gap" if several else f"The {whose}gap"
    size = f"{subject} is {100 * judgement.gap.value:.1f} points"
    if not (interval := judgement.gap_interval):
        return f"{size}."
    scope = "" if several else " over the test sample"
    return f"{size} (95% interval{scope}: {interval.percent()})."


def share_gone(judgement: Judgement, erm: Judgement | None) -> float | None:
    """For a slight gap beside ERM's strong one. A model that learned nothing removed nothing."""
    if erm is None or (judgement.strength, erm.strength) != ("slight", "strong"):
        return None
    return None if judgement.is_near_chance else 1 - judgement.gap.value / erm.gap.value


def remarks(group: SeedGroup, erm: Judgement | None = None) -> list[str]:
    """What a table adds to a verdict: its interval, what is gone, and seeds that failed."""
    if not (judgement := group.judgement):
        return []
    found = (
        [f"{judgement.shortcut} gap {span.percent()}".strip()]
        if (span := judgement.gap_interval)
        else []
    )
    if (share := share_gone(judgement, erm)) is not None:
        found.append(f"{share:.0%} of ERM's gap gone")
    return found + ["above the ceiling"] * bool(above_ceiling(judgement)) + failures(group)


def failures(group: SeedGroup) -> list[str]:
    """A mean would hide the seeds that diverged, collapsed or are uneven."""
    counts, seeds = group.verdicts(), len(group.runs)
    hidden = ("diverged", "collapsed", "uneven")
    failed = [name for name in hidden if 0 < counts.get(name, 0) < seeds]
    return [f"{counts[name]} of {seeds} seeds {name}" for name in failed]
