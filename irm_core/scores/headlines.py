"""The answer in one sentence: what a model relies on, and whether that holds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from irm_core.common.text import kept_apart, shortened
from irm_core.scores import badges
from irm_core.scores.badges import Grade
from irm_core.scores.cells import by_group, pooled
from irm_core.scores.intervals import is_over, points
from irm_core.scores.judgement import VERDICT_MARGIN, Estimate, Judgement

MOST_WORDS = 30
_MOST_WORDS_OF_A_NAME = 5
_LEVEL = (Grade.INVARIANT, Grade.NEARLY_INVARIANT, Grade.HOLDS, Grade.NEARLY_HOLDS)
_UNSETTLED = (Grade.FEW_ROWS, Grade.SEEDS_DISAGREE)


def fits(text: str) -> bool:
    return len(text.split()) <= MOST_WORDS


def first_fitting(texts: Iterable[str]) -> str:
    """Or else the last. Users' names give way first, so each has less of them."""
    for text in texts:
        if fits(text):
            break
    return text


def sentence(core: str, *extras: str) -> str:
    """With as many of the extras as fit. Each brings its own comma or space."""
    for extra in extras:
        core += extra * fits(core + extra)
    return f"{core}."


def headline(
    judgement: Judgement | None, subject: str, shortcut: str, erm: Judgement | None
) -> str:
    """`erm` is that of ERM on the same task, for a page that has it."""
    if judgement is None:
        return f"{shortened(subject)} diverged, so there is no model to test."
    seeds = f"Over {judgement.seeds} seeds, " * (judgement.seeds > 1)
    for words in range(_MOST_WORDS_OF_A_NAME, 0, -1):  # users' names give way first
        core, *extras = Wording(judgement, shortcut, erm, words).parts()
        if fits(core := f"{seeds}{shortened(subject, max(words, 2))} {core}"):
            break
    return sentence(core, *extras)


@dataclass(frozen=True)
class Wording:
    """What is said of a model, after its name."""

    judgement: Judgement
    usual_shortcut: str
    erm: Judgement | None = None
    name_words: int = 3

    def parts(self) -> list[str]:
        """What must be said, and then what is worth adding."""
        if self._grade is Grade.COLLAPSED:
            return self._collapsed()
        if held_out := self.judgement.held_out_acc:
            return self._held_out(held_out)
        if self._grade is Grade.UNEVEN:
            return [self._uneven()]
        if self._grade in _UNSETTLED:
            return self._unsettled()
        if self._grade in _LEVEL:
            return self._level()
        return self._dropping() if self.judgement.slope is None else self._tilted()

    def clause(self, *, brief: bool = True) -> str:
        """The finding with its figure, short enough to stand beside another model's."""
        judgement, (first, *_, last) = self.judgement, self.judgement.accuracies.values()
        if self._grade in _UNSETTLED:
            return f"averages {judgement.average:.0%} with an unsettled gap"
        if not judgement.is_surely_tilted or self._grade is Grade.COLLAPSED:
            return f"{self._verb} at {judgement.average:.0%}"
        if judgement.slope is None or self._tilts_both_ways:
            return f"{self._verb} by {100 * judgement.gap.value:.0f} points"
        course, when = "falling" if first > last else "rising", " when it misleads" * (not brief)
        return f"{self._verb}, {course} from {first:.0%} to {last:.0%}{when}"

    def gone(self) -> str:
        share = self.judgement.share_gone(self.erm)
        return "" if share is None else f", with {share:.0%} of ERM's gap gone"

    def _collapsed(self) -> list[str]:
        lead = self.judgement.lead
        side = "above" if lead.value >= 0 else "below"
        core = (
            f"learned nothing useful: it averages {self.judgement.average:.0%}, and with every "
            f"label counted equally it is {points(abs(lead.value))} points {side} chance"
        )
        return [core, "; more test rows would confirm it" * self._may_be_at_chance]

    def _held_out(self, accuracy: Estimate) -> list[str]:
        judgement, erm = self.judgement, self.erm and self.erm.held_out_acc
        core = f"scores {accuracy.value:.0%} on the held-out {self._name(judgement.held_out)}"
        if span := accuracy.interval and accuracy.interval.within(0, 1):
            core += f" ({accuracy.interval_name} {100 * span.low:.0f} to {100 * span.high:.0f})"
        if erm and self.erm is not judgement:
            core += f", beside ERM's {erm.value:.0%}"
        if self._grade is Grade.UNEVEN:
            return [core, "; it is uneven between domains"]
        if self._grade in _UNSETTLED:
            return [core, f"; its gap between domains could be {self._span}"]
        return [core, f"; its gap between domains is {points(judgement.gap.value)} points"]

    def _uneven(self) -> str:
        judgement, within = self.judgement, self.judgement.lead_within
        if within and not is_over(within.value, VERDICT_MARGIN):
            name = self._shortcut if judgement.column else "the domain"
            return f"is uneven, as its answer depends on {name} alone: {self._contrast}"
        across = f" across {self._groups}" * bool(judgement.column and not judgement.by_shortcut)
        return f"is uneven{across}: {self._contrast}"

    def _unsettled(self) -> list[str]:
        """Doubt leads only where nothing is certain, and then says what would settle it."""
        judgement, known = self.judgement, f"averages {self.judgement.average:.0%}"
        if self._grade is Grade.SEEDS_DISAGREE:
            doubt = f"its seeds disagree on the gap ({self._span})"
            return [f"{known}, but {doubt}; more seeds would settle it"]
        doubt = f"too few test rows leave its gap at {self._span}"
        if judgement.contrast and judgement.seeds == 1:
            return [f"varies: {self._contrast}", f", but {doubt}"]
        # An interval that reaches no more than 5 points either way always gives an answer.
        reach = badges.gap_span(judgement).high - judgement.gap.value
        more = f"about {max(math.ceil((reach / VERDICT_MARGIN) ** 2), 2):,} times as many"
        if judgement.slope is None and judgement.cells:
            sizes = {name: pooled(own).examples for name, own in by_group(judgement.cells).items()}
            more = f"more for {self._name(min(sizes, key=sizes.__getitem__))}"
        return [f"{known}, but {doubt}; {more} would settle it"]

    def _level(self) -> list[str]:
        judgement, accuracies = self.judgement, self.judgement.accuracies.values()
        most = badges.gap_span(judgement).high / judgement.largest_gap
        if judgement.contrast and judgement.contrast.difference > most:  # no tilt explains it
            return [f"{self._verb} overall, but {self._contrast}"]
        doubt = ", but it may be guessing" * self._may_be_at_chance
        if judgement.slope is None:
            ends = f"{min(accuracies):.0%} and {max(accuracies):.0%}"
            return [f"{self._verb} across {self._groups}: accuracy stays between {ends}", doubt]
        core = (
            f"{self._verb} to {self._shortcut}: it averages {judgement.average:.0%} over all β, "
            f"and its gap is {points(judgement.gap.value)} points"
        )
        return [core, doubt or self.gone()]

    def _tilted(self) -> list[str]:
        judgement, gap = self.judgement, f"{100 * self.judgement.gap.value:.0f} points"
        if not judgement.has_direction:
            evidence = self._contrast if judgement.contrast else f"it moves accuracy by {gap}"
            return [f"{self._verb}: {evidence}"]
        if self._tilts_both_ways:
            return [f"{self._verb} on balance: its seeds tilt both ways, with a mean gap of {gap}"]
        (low, first), (high, last) = judgement.accuracies.items()
        core = (
            f"{self._verb}: accuracy {'falls' if first > last else 'rises'} from {first:.0%} where "
            f"it helps (β={low}) to {last:.0%} where it misleads (β={high})"
        )
        return [core, self.gone()]

    def _dropping(self) -> list[str]:
        ranked = sorted((acc, name) for name, acc in self.judgement.accuracies.items())
        (low, worst), *_, (high, best) = ranked
        return [
            f"{self._verb} across {self._groups}: accuracy is {high:.0%} for {self._name(best)}, "
            f"but {low:.0%} for {self._name(worst)}"
        ]

    @property
    def _grade(self) -> Grade:
        return badges.grade(self.judgement)

    @property
    def _verb(self) -> str:
        """The badge as a verb, such as "follows the colour"."""
        is_adjective = self._grade in (Grade.UNEVEN, Grade.INVARIANT, Grade.NEARLY_INVARIANT)
        return "is " * is_adjective + self._grade.value.lower().format(self._shortcut)

    @property
    def _shortcut(self) -> str:
        name = badges.shortcut_name(self.judgement, self.usual_shortcut)
        return shortened(name, max(self.name_words, 2))

    @property
    def _groups(self) -> str:
        usual = {"": "domains", "environment": "environments", "attribute": "attribute values"}
        return usual.get(self.judgement.column, self._shortcut)

    @property
    def _contrast(self) -> str:
        assert self.judgement.contrast
        better, worse = self.judgement.contrast
        is_of_one_seed = self.judgement.seeds > 1 and better not in self.judgement.cells
        return "in one seed, " * is_of_one_seed + (
            f"label {self._name(better.label)} is {better.acc:.0%} right with "
            f"{self._name(better.group)} and {worse.acc:.0%} with {self._name(worse.group)}"
        )

    @property
    def _span(self) -> str:
        low, high = badges.gap_span(self.judgement)
        return f"{math.floor(100 * low)} to {min(math.ceil(100 * high), 100)} points"

    @property
    def _tilts_both_ways(self) -> bool:
        return not is_over(abs(self.judgement.slope or 0), self.judgement.gap.value / 2)

    @property
    def _may_be_at_chance(self) -> bool:
        return "collapse" in self.judgement.doubts

    def _name(self, name: str) -> str:
        others = [*self.judgement.accuracies, *(cell.group for cell in self.judgement.cells)]
        return kept_apart([name, *others], lambda own: shortened(own, self.name_words))[name]
