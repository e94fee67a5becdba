"""Runs that differ only in their seed, folded into one group."""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

from irm_core import methods
from irm_core.common import IrmLabError
from irm_core.config import RunConfig
from irm_core.results.naming import (
    CHOSEN_FIELDS,
    chosen_values,
    data_names,
    labels,
    phrase,
    task_of,
)
from irm_core.runs.run import Run
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.cells import Cell
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import points
from irm_core.scores.judged import Answered
from irm_core.scores.judgement import Judgement


@dataclass(frozen=True)
class Spread:
    """A figure over seeds. One seed has no standard deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> Spread:
        return cls(fmean(values), stdev(values) if len(values) > 1 else None)

    def percent(self) -> str:
        return points(self.mean) + ("" if self.sd is None else f" ± {points(self.sd)}")


@dataclass(frozen=True)
class SeedGroup(Answered):
    """Runs that differ in nothing but their seed."""

    key: str
    """Its runs' group key. If it leaves out stored seeds, its own follow, as in "4f2a.0.3"."""
    runs: tuple[Run, ...]

    @property
    def config(self) -> RunConfig:
        return self.runs[0].config

    @property
    def seeds(self) -> str:
        """In words, such as "seeds 0, 3"."""
        numbers = ", ".join(str(run.config.seed) for run in self.runs)
        return f"seed{'s' * (len(self.runs) > 1)} {numbers}"

    @property
    def typical(self) -> Run:
        """The first seed with the group's badge, if one has it."""
        return next((run for run in self.runs if run.badge == self.badge), self.runs[0])

    @cached_property
    def scores(self) -> list[Score]:
        """Of the runs that finished. The figures below need at least one."""
        return [run.score for run in self.runs if run.score]

    @property
    def shipped(self) -> bool:
        return all(run.shipped for run in self.runs)

    @property
    def name(self) -> str:
        """What the user calls it, if every seed has that name."""
        names = {run.name for run in self.runs}
        return names.pop() if len(names) == 1 else ""

    @property
    def train_betas(self) -> tuple[float, ...]:
        """As they were really drawn."""
        return self.runs[0].drawn_betas or self.config.train_betas or ()

    @cached_property
    def judgement(self) -> Judgement | None:
        """One verdict for all the seeds that finished, if any did."""
        return Judgement.over_seeds([s.judgement for s in self.scores]) if self.scores else None

    @property
    def names(self) -> tuple[str, str]:
        return self.runs[0].names

    @property
    def cells(self) -> Sequence[Cell]:
        """Each cell's mean accuracy, if every seed has cells."""
        return self.judgement.cells if self.judgement else ()

    @cached_property
    def title(self) -> str:
        """Its method and all that is not the default. Unlike a label, it needs no context."""
        config = self.config
        usual: dict[str, Any] = {name: getattr(RunConfig, name) for name in CHOSEN_FIELDS}
        usual["preset"] = "quick"
        with contextlib.suppress(IrmLabError):  # its data may be gone
            plain = RunConfig.of_dataset(config.dataset, config.data).resolve()
            usual |= {"train_betas": plain.train_betas, "label_noise": plain.label_noise}
            usual["second_betas"] = plain.second_betas
        chosen = chosen_values(config).items()
        parts = [phrase(name, value) for name, value in chosen if value != usual.get(name)]
        parts += data_names([config]).values()
        return " · ".join([self.runs[0].method_title, *parts])

    def by_seed(self, measure: Measure, grid: Grid = DEFAULT_GRID) -> dict[int, float]:
        """Empty if a seed that finished lacks it, since a mean of some would pass for all's."""
        values = {run.config.seed: measure.of(run.score, grid) for run in self.runs if run.score}
        known = {seed: value for seed, value in values.items() if value is not None}
        return known if len(known) == len(values) else {}

    def spread(self, measure: Measure, grid: Grid = DEFAULT_GRID) -> Spread | None:
        return Spread.of(values) if (values := [*self.by_seed(measure, grid).values()]) else None

    def average(self, grid: Grid = DEFAULT_GRID) -> Spread:
        return Spread.of([score.average(grid) for score in self.scores])

    def gap(self, grid: Grid = DEFAULT_GRID) -> Spread:
        """The mean of the gaps. The mean curve's gap would let opposite slopes cancel."""
        return Spread.of([score.gap(grid) for score in self.scores])

    def worst(self, grid: Grid = DEFAULT_GRID) -> Spread:
        return Spread.of([score.worst(grid) for score in self.scores])

    def verdicts(self) -> dict[str, int]:
        """How many seeds got each verdict, the commonest first."""
        found = [run.verdict for run in self.runs if run.verdict]
        ordered = sorted(set(found), key=lambda verdict: (-found.count(verdict), verdict))
        return {verdict: found.count(verdict) for verdict in ordered}


def group_by_seed(runs: Iterable[Run]) -> list[SeedGroup]:
    """In the order of each group's first run. Unlike configs or revisions never share a group."""
    grouped: dict[str, dict[int, Run]] = defaultdict(dict)
    for run in runs:
        grouped[run.group_key].setdefault(run.config.seed, run)
    return [
        SeedGroup(key, tuple(by_seed[seed] for seed in sorted(by_seed)))
        for key, by_seed in grouped.items()
    ]


def erm_beside(group: SeedGroup, groups: Iterable[SeedGroup]) -> Judgement | None:
    """The judgement of the first ERM among the groups with the same task and the same data."""

    def task(of: SeedGroup) -> tuple[Any, ...]:
        return task_of(of.config), of.runs[0].revisions.get("data")

    alike = (g for g in groups if g.config.method == "erm" and g.scores and task(g) == task(group))
    return next((erm.judgement for erm in alike), None)


def group_labels(groups: Sequence[SeedGroup]) -> list[str]:
    """Labels that are all different. Groups with one config differ in their code or their data."""
    texts = [
        group.runs[0].method_title + text.removeprefix(methods.title_of(group.config.method))
        for group, text in zip(groups, labels([g.config for g in groups]), strict=True)
    ]
    return told_apart(texts, groups)


def labelled(groups: Sequence[SeedGroup]) -> dict[str, SeedGroup]:
    return dict(zip(group_labels(groups), groups, strict=True))


def told_apart(texts: Sequence[str], groups: Sequence[SeedGroup]) -> list[str]:
    """With the names that the user gave, and seeds, a path or a version where two are equal."""
    texts = [f"{n} ({t})" if (n := g.name) else t for t, g in zip(texts, groups, strict=True)]
    texts = _extended(texts, [group.seeds * ("." in group.key) for group in groups])
    data = data_names(group.config for group in groups)
    longer = [data.get(group.config.data or "", "") for group in groups]
    texts = _extended(texts, [name * ("/" in name) for name in longer])
    return _extended(texts, [f"version {group.key[:4]}" for group in groups])


def _extended(texts: Sequence[str], endings: Sequence[str]) -> list[str]:
    uses = Counter(texts)
    return [
        f"{text} · {ending}" if ending and uses[text] > 1 and ending not in text else text
        for text, ending in zip(texts, endings, strict=True)
    ]
