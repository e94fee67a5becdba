"""A finished comparison: as data, and as the table that a paper needs."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from irm_core import methods
from irm_core.common import plurals, spreadsheet
from irm_core.common.displaying import Displayed
from irm_core.config.command import train_command
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.experiments.tuning import Tuning
from irm_core.exports import latex, markup
from irm_core.exports.run_tables import over_seeds
from irm_core.exports.summary import Number, Summary, VerdictCell
from irm_core.methods.baselines import Majority
from irm_core.methods.needs import Need, in_words
from irm_core.results import captions, verdicts
from irm_core.results.differences import METHOD, Difference, Pairing, headline, paired
from irm_core.results.groups import SeedGroup
from irm_core.runs import Run, needs
from irm_core.scores import catalogue
from irm_core.scores.betas import Grid, range_of
from irm_core.scores.catalogue import Detail, Measure
from irm_core.scores.judged import ANSWER

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_INITIALS = {need: need[0].upper() for need in Need}
_GOALS = {
    "worst-case": "the worst environment",
    "worst-group": "the worst group",
    "found-groups": "the worst group that it found",
    "training": "the training environments",
    "beta-0.9": "β = 0.9",
}


def run_name(run: Run) -> str:
    held_out = run.config.held_out
    site = f" without {held_out}" * (held_out not in (None, NO_DOMAIN))
    return f"{run.method_title}{site}, seed {run.config.seed}"


@dataclass(frozen=True)
class Entry:
    """One method's part in a comparison."""

    method: str
    runs: tuple[Run, ...]
    tuning: Tuning | None
    """None if it was not tuned."""
    failure: str = ""
    """Why its search failed, if it did. It then has no runs."""

    @cached_property
    def group(self) -> SeedGroup:
        """Its runs that finished or diverged."""
        return SeedGroup(self.method, tuple(run for run in self.runs if run.verdict))

    @property
    def title(self) -> str:
        return self.runs[0].method_title if self.runs else methods.title_of(self.method)

    @property
    def needs(self) -> tuple[Need, ...] | None:
        goal = self.tuning.goal if self.tuning else None
        return needs.of_run(self.group.runs[0], goal) if self.group.runs else None

    @property
    def problems(self) -> list[str]:
        if self.failure:
            return [f"{self.title} could not be tuned: {self.failure}"]
        return [
            f"{run_name(run)} ({run.status}): {run.message}"
            for run in self.runs
            if run.status != "finished"
        ]

    @property
    def flaws(self) -> str:
        """What its figures must not be quoted without: a collapsed model has no gap."""
        found = [run.verdict or run.status for run in self.runs]
        if methods.behind(self.method) is Majority:  # it is meant to give one answer
            found = [flaw for flaw in found if flaw != "collapsed"]
        return ", ".join(
            f"{found.count(flaw)} of {len(found)} {flaw}"
            for flaw in ("collapsed", "diverged", "failed")
            if flaw in found
        ) or "failed" * bool(self.failure)


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """The first entry is the reference, from which the others' differences are taken."""

    entries: tuple[Entry, ...]
    seeds: tuple[int, ...]
    trials: int
    repeats: int
    grid: Grid

    @cached_property
    def pairings(self) -> dict[str, Pairing]:
        """Each other method against the reference."""
        reference, *others = self.entries
        return {entry.method: paired(entry.group, reference.group, self.grid) for entry in others}

    @property
    def problems(self) -> list[str]:
        return [problem for entry in self.entries for problem in entry.problems]

    def noted(self, entry: Entry) -> Sequence[Run]:
        """The runs whose notes a reader should see."""
        return entry.runs

    @property
    def headline(self) -> str:
        reference, *others = self.entries
        if not others:
            alone = reference.group
            return alone.headline if alone.runs else f"{reference.title} has no finished run."
        return headline(reference.title, {own.title: self.pairings[own.method] for own in others})

    def differences(self, entry: Entry) -> dict[Measure, Difference]:
        return self.pairings[entry.method].differences if entry.method in self.pairings else {}

    def __str__(self) -> str:
        return markup.text(self.table())

    def _repr_html_(self) -> str:
        return markup.html(self.table())

    def plot(self) -> "Figure":
        from irm_core.figures.curves import accuracy_figure, series_of  # Plotly is slow to import

        return accuracy_figure(
            series_of([e.group for e in self.entries if e.group.runs]), self.grid
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"method": entry.method, "runs": [run.id for run in entry.runs]}
            | self._figures(entry)
            | {
                "needs": None if entry.needs is None else list(map(str, entry.needs)),
                "differences": {m.key: as_json(d) for m, d in self.differences(entry).items()},
                "tuning": dataclasses.asdict(entry.tuning) if entry.tuning else None,
                "problems": entry.problems,
            }
            for entry in self.entries
        ]

    def to_csv(self) -> str:
        """A row for each method, unrounded. Accuracies are fractions."""
        rows = [
            {"method": entry.method, "needs": in_words(entry.needs), "flaws": entry.flaws}
            | self._figures(entry)
            | as_columns({measure.key: d for measure, d in self.differences(entry).items()})
            for entry in self.entries
        ]
        return spreadsheet.to_csv(rows)

    def to_markdown(self) -> str:
        return markup.markdown(self.table())

    def to_latex(self) -> str:
        """It needs booktabs."""
        return latex.tables(self.table(narrow=True))

    def table(self, *, narrow: bool = False) -> Summary:
        """Under each method's row, another gives its differences from the reference."""
        scores = [score for entry in self.entries for score in entry.group.scores]
        shown = catalogue.present(scores, Detail.NARROW)
        if catalogue.ranking(scores) is catalogue.HELD_OUT:
            shown = [measure for measure in shown if not measure.of_curve]
        rows = []
        for entry in self.entries:
            name = entry.title + f" ({entry.flaws})" * bool(entry.flaws)
            needed = in_words(entry.needs) if entry.group.runs else ""
            if narrow and needed:
                needed = ", ".join(map(_INITIALS.__getitem__, entry.needs or ()))
                needed += "?" * (entry.needs is None)
            verdict = VerdictCell(judgement) if (judgement := entry.group.judgement) else ""
            figures = [over_seeds(measure, entry.group, self.grid) for measure in shown]
            rows.append([name, needed, *figures, verdict])
            if found := self.differences(entry):
                texts = [found[m].points() if m in found else "" for m in shown]
                if narrow:
                    texts = [text.replace(" to ", ", ").replace("-", "−") for text in texts]
                rows.append([f"  minus {self.entries[0].title}", "", *map(Number, texts), ""])
        header = ["Method", "Needs", *(measure.heading for measure in shown)]
        header.append(verdicts.heading(self.grid, (own.group.judgement for own in self.entries)))
        kept = slice(-1 if narrow else None)
        note = " ".join(filter(None, [*self._method_notes(), self._needs_note(narrow)]))
        return Summary("Comparison", header[kept], [row[kept] for row in rows], note, self.headline)

    def _figures(self, entry: Entry) -> dict[str, Any]:
        figures: dict[str, Any] = {"seeds": len(entry.group.scores)}
        for measure in catalogue.of_runs():
            spread = entry.group.spread(measure, self.grid)
            figures[measure.key] = spread.mean if spread else None
            figures[f"{measure.key}_sd"] = spread.sd if spread else None
        figures |= entry.group.answer() if entry.group.runs else dict.fromkeys(ANSWER)
        figures["headline"] = self.headline
        command = train_command(entry.runs[0].config) if entry.runs else None
        return figures | {"reference": self.entries[0].method, "command": command}

    def _method_notes(self) -> list[str]:
        runs = [run for entry in self.entries for run in entry.runs]
        if not runs:
            return []
        config = runs[0].config
        notes = [
            captions.task([run.config for run in runs]),
            f"Test accuracy over {plurals.count(len(self.seeds), 'seed')}: the mean ± one standard "
            f"deviation. {METHOD}",
        ]
        if config.train_betas:
            notes.append(f"Average and gap are over test {range_of(self.grid)}.")
        if config.selection == "oracle":
            notes.append("Checkpoints were picked on test data (oracle selection).")
        if not self.trials:
            return [*notes, "The methods were not tuned here, and use their presets."]
        by_goal = defaultdict(list)
        for entry in (entry for entry in self.entries if entry.runs):
            by_goal[_GOALS[entry.tuning.goal] if entry.tuning else ""].append(entry.title)
        untuned = by_goal.pop("", [])
        goals = "; ".join(f"{goal} for {', '.join(names)}" for goal, names in by_goal.items())
        if goals:
            notes.append(
                f"Tuning had {plurals.count(self.trials, 'trial')} for each method, with up to "
                f"{plurals.count(self.repeats, 'other seed')}, and scored validation data: {goals}."
            )
        tunings = {entry.title: entry.tuning for entry in self.entries if entry.tuning}
        if any(own.held_out_in_turn for own in tunings.values()):
            notes.append("Training domains were held out in turn to score the trials.")
        if kept := [title for title, own in tunings.items() if own.kept_defaults]:
            notes.append(f"No trial clearly beat the defaults of {plurals.joined(kept)}.")
        return notes + [f"Nothing was left to tune for {', '.join(untuned)}."] * bool(untuned)

    def _needs_note(self, narrow: bool) -> str:
        if not narrow:
            return needs.NOTE
        used = {need for entry in self.entries for need in entry.needs or ()}
        key = [f"{_INITIALS[need]}, {need}" for need in Need if need in used]
        key += ["?, not declared"] * any(
            e.needs is None and bool(e.group.runs) for e in self.entries
        )
        return f"Needs beyond labels: {'; '.join(key)}." if key else ""


def as_json(difference: Difference) -> dict[str, float | None]:
    low, high = difference.interval or (None, None)
    return {"mean": difference.mean, "low": low, "high": high}


def as_columns(differences: Mapping[str, Difference]) -> dict[str, float | None]:
    return {
        f"{key}_difference_{end}".removesuffix("_mean"): value
        for key, difference in differences.items()
        for end, value in as_json(difference).items()
    }
