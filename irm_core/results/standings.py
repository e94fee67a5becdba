"""How each method does at every site when that site is held out, and which one to use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from irm_core import methods
from irm_core.common import plurals
from irm_core.common.text import kept_apart, shortened
from irm_core.methods.baselines import Logistic, Majority, Stable
from irm_core.results.differences import Difference
from irm_core.results.matching import matched
from irm_core.runs import Run
from irm_core.scores import catalogue
from irm_core.scores.headlines import first_fitting
from irm_core.scores.intervals import points
from irm_core.training.recounting import marks_of

if TYPE_CHECKING:
    from irm_core.scores.across_sites import SiteScore


class Yardstick(NamedTuple):
    key: str
    """In JSON and CSV."""
    title: str
    phrase: str


YARDSTICKS = {
    "accuracy": Yardstick(catalogue.HELD_OUT.key, "Accuracy", "{}%"),
    "balanced": Yardstick(catalogue.BALANCED.key, "Balanced accuracy", "{}% balanced accuracy"),
    "auc": Yardstick("auc", "AUC", "{}% AUC"),
}


@dataclass(frozen=True, eq=False)
class Standing:
    """One method's runs, for each held-out site."""

    method: str
    runs: Mapping[str, Sequence[Run]]

    @property
    def title(self) -> str:
        return methods.title_of(self.method)

    @property
    def is_whole(self) -> bool:
        return all(own and all(run.score for run in own) for own in self.runs.values())

    @cached_property
    def finished(self) -> list[Sequence[Run]]:
        """For each site, its runs with those seeds that finished at every site."""
        by_seed = ({r.config.seed: r for r in own if r.score} for own in self.runs.values())
        return list(zip(*matched(by_seed).values(), strict=True))

    @cached_property
    def scores(self) -> dict[str, dict[str, SiteScore]]:
        """By yardstick and site. A site with one label has no AUC."""
        found: dict[str, dict[str, SiteScore]] = {by: {} for by in YARDSTICKS}
        for site, runs in zip(self.runs, self.finished, strict=False):
            for by, score in _at_held_out(runs).items():
                found[by][site] = score
        return found

    def by_site(self, by: str) -> dict[str, float]:
        return {site: score.mean for site, score in self.scores[by].items()}

    def mean(self, by: str) -> float | None:
        return fmean(found.values()) if (found := self.by_site(by)) else None

    def minus(
        self, other: Standing, by: str, comparisons: int, sites: Sequence[str] = ()
    ) -> Difference | None:
        from irm_core.scores.across_sites import difference

        ours, theirs = self.scores[by], other.scores[by]
        if not ours or ours.keys() != theirs.keys():
            return None
        first, second = ([own[site] for site in sites or ours] for own in (ours, theirs))
        return Difference(*difference(first, second, comparisons))


def _at_held_out(runs: Sequence[Run]) -> dict[str, SiteScore]:
    import numpy as np

    from irm_core.scores.across_sites import SiteScore

    rows, counts = list(map(marks_of, runs)), runs[0].score and runs[0].score.counts
    if not (counts and all(rows)):
        return {}
    marks = np.array([own["marks"] for own in rows])
    is_held = np.array([cell.group == runs[0].config.held_out for cell in counts.cells])
    held = is_held[marks[0] // 2]
    cells, right = marks[0, held] // 2, marks[:, held] % 2 == 1
    units = np.array(rows[0]["units"])[held] if "units" in rows[0] else None
    found = {
        "accuracy": SiteScore.of_answers(right, np.zeros_like(cells), units),
        "balanced": SiteScore.of_answers(right, cells, units),
    }
    if all("logits" in own for own in rows) and (is_second := cells > cells.min()).any():
        logits = np.array([own["logits"] for own in rows])[:, held]
        found["auc"] = SiteScore.of_ranking(logits, is_second, units)
    return found


@dataclass(frozen=True)
class Ranking:
    standings: Sequence[Standing]
    by: str

    @cached_property
    def scored(self) -> list[Standing]:
        """The first is the reference."""
        return [own for own in self.standings if own.mean(self.by) is not None]

    def lead(self, own: Standing, by: str | None = None) -> Difference | None:
        """Over the reference, corrected for the number of methods."""
        if own not in self.scored[1:]:
            return None
        return own.minus(self.scored[0], by or self.by, len(self.scored) - 1)

    @cached_property
    def recommended(self) -> Standing | None:
        """The reference, unless others are clearly above it: then the best of those."""
        better = [own for own in self.scored if own.is_whole and _is_above(self.lead(own))]
        return max(better or self.scored[:1], key=lambda own: own.mean(self.by) or 0, default=None)

    @cached_property
    def losses(self) -> list[str]:
        """Where the choice is below the reference or, if it is that, clearly below another."""
        if not (choice := self.recommended):
            return []
        reference, *others = self.scored
        ours, theirs = choice.by_site(self.by), reference.by_site(self.by)
        if choice is not reference:
            return [site for site in ours if round(ours[site], 3) < round(theirs[site], 3)]
        tests = len(others) * len(ours)
        return [
            site
            for site in ours
            if any(_is_above(own.minus(choice, self.by, tests, [site])) for own in others)
        ]

    def headline(self, model: Run | None) -> str:
        """`model` is the recommended method, fitted on all sites."""
        if not (choice := self.recommended):
            return "No method finished at every site, so none can be recommended."
        rooms = (3, 3), (2, 3), (1, 3), (1, 2), (1, 1)
        return first_fitting(self._sentence(choice, model, *room) for room in rooms)

    def _sentence(self, choice: Standing, model: Run | None, names: int, words: int) -> str:
        def listed(every: Sequence[str]) -> str:
            short = kept_apart([*every, *choice.runs], lambda name: shortened(name, words))
            return plurals.joined(map(short.__getitem__, every), names)

        name, reference = (_in_a_sentence(own, words) for own in (choice, self.scored[0]))
        if model and (dropped := model.architecture.get("left_out")):
            name = f"logistic regression without {listed(dropped)}"
            if methods.get(self.scored[0].method) is Logistic:
                reference = "using every column"
        figure = YARDSTICKS[self.by].phrase.format(points(choice.mean(self.by) or 0))
        guess = next((own for own in self.scored if methods.get(own.method) is Majority), None)
        if choice is guess:
            return f"No model clearly beats guessing the commonest label: {figure} at a new site."
        if guess and not _is_above(choice.minus(guess, self.by, 1)):
            return (
                f"Expect little at a new site: {name} averages {figure}, which is not clearly "
                "above guessing the commonest label."
            )
        text = f"Use {name}: it averages {figure} at a new site"
        if lead := self.lead(choice):
            text += f", {points(lead.mean)} points above {reference}"
        elif len(self.scored) > 1:
            text += ", and nothing clearly beats that"
        return text + f", though it loses at {listed(self.losses)}" * bool(self.losses) + "."


def _is_above(difference: Difference | None) -> bool:
    return bool(difference and difference.is_clear and difference.mean > 0)


def _in_a_sentence(own: Standing, words: int) -> str:
    if methods.get(own.method) is Majority:
        return "guessing"
    if methods.is_baseline(own.method):
        return own.title.lower() + " regression" * (methods.get(own.method) is Stable)
    return shortened(own.title, words)
