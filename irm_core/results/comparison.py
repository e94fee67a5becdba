"""Runs side by side: seeds folded together, and labels that name only what differs."""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from statistics import fmean, stdev
from typing import Any

from irm_core import datasets, methods
from irm_core.common import IrmLabError, plurals
from irm_core.config import DATA_FIELDS, RunConfig
from irm_core.datasets.base import OPTIONS
from irm_core.methods import recipes
from irm_core.runs.run import Run, identifying_values
from irm_core.scores.cells import Cell
from irm_core.scores.evaluation import DEFAULT_GRID, Grid, Score
from irm_core.scores.judgement import Judgement

# What is being learned. Methods can be compared when these are equal.
TASK_FIELDS = ("dataset", "train_betas", "label_noise", "held_out", *OPTIONS)
_CHOSEN_FIELDS = (*TASK_FIELDS, "preset", "recipe", "backbone", "augment")

_PHRASES = {
    "train_betas": "train β {}",
    "held_out": "{} held out",
    "hidden": "width {}",
    "batch_size": "batch {}",
    "penalty_weight": "weight {}",
    "warmup": "warm-up {}",
    "l2": "L2 {}",
    "estimator": "{} estimator",
    "selection": "{} selection",
    "precision": "{}",
    "network": "{}",
    "backbone": "{}",
    "second_betas": "second β {}",
    "drop": "without {}",
}


@dataclass(frozen=True)
class Spread:
    """A figure over seeds. One seed has no standard deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> Spread:
        return cls(fmean(values), stdev(values) if len(values) > 1 else None)

    def percent(self) -> str:
        return f"{100 * self.mean:.1f}" + ("" if self.sd is None else f" ± {100 * self.sd:.1f}")


@dataclass(frozen=True)
class SeedGroup:
    """Runs that differ in nothing but their seed."""

    key: str
    runs: tuple[Run, ...]

    @property
    def config(self) -> RunConfig:
        return self.runs[0].config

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
    def cells(self) -> Sequence[Cell]:
        """Each cell's mean accuracy, if every seed has cells."""
        return self.judgement.cells if self.judgement else ()

    @cached_property
    def title(self) -> str:
        """Its method and all that is not the default. Unlike a label, it needs no context."""
        config = self.config
        usual: dict[str, Any] = {name: getattr(RunConfig, name) for name in _CHOSEN_FIELDS}
        with contextlib.suppress(IrmLabError):  # its data may be gone
            plain = RunConfig.of_dataset(config.dataset, config.data).resolve()
            usual |= {"train_betas": plain.train_betas, "label_noise": plain.label_noise}
            usual["second_betas"] = plain.second_betas
        chosen = chosen_values(config).items()
        parts = [phrase(name, value) for name, value in chosen if value != usual.get(name)]
        parts += data_names([config]).values()
        return " · ".join([self.runs[0].method_title, *parts])

    def average(self, grid: Grid = DEFAULT_GRID) -> Spread:
        return Spread.of([score.average(grid) for score in self.scores])

    def gap(self, grid: Grid = DEFAULT_GRID) -> Spread:
        """The mean of the gaps. The mean curve's gap would let opposite slopes cancel."""
        return Spread.of([score.gap(grid) for score in self.scores])

    def worst(self, grid: Grid = DEFAULT_GRID) -> Spread:
        return Spread.of([score.worst(grid) for score in self.scores])

    def accuracies(self, grid: Grid = DEFAULT_GRID) -> list[Spread]:
        curves = [score.accuracies(grid) for score in self.scores]
        return [Spread.of(point) for point in zip(*curves, strict=True)]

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


def task_of(config: RunConfig) -> tuple[Any, ...]:
    return tuple(getattr(config, name) for name in TASK_FIELDS)


def data_names(configs: Iterable[RunConfig]) -> dict[str, str]:
    """For each path to data, as little of its end as tells it from the others."""
    paths = {path: PurePath(path).parts for path in dict.fromkeys(c.data for c in configs) if path}
    names = {}
    for path, parts in paths.items():
        others = [other for other in paths.values() if other != parts]
        lengths = range(1, len(parts) + 1)
        length = next((n for n in lengths if all(o[-n:] != parts[-n:] for o in others)), len(parts))
        names[path] = PurePath(*parts[-length:]).as_posix()
    return names


def dataset_titles(configs: Sequence[RunConfig]) -> list[str]:
    """For a list of runs, such as "Image folder (birds)"."""
    names = data_names(configs)
    return [
        phrase("dataset", config.dataset) + (f" ({names[config.data]})" if config.data else "")
        for config in configs
    ]


def erm_beside(group: SeedGroup, groups: Iterable[SeedGroup]) -> Judgement | None:
    """The judgement of the first ERM among the groups with the same task and the same data."""

    def task(of: SeedGroup) -> tuple[Any, ...]:
        return task_of(of.config), of.runs[0].revisions.get("data")

    alike = (g for g in groups if g.config.method == "erm" and g.scores and task(g) == task(group))
    return next((erm.judgement for erm in alike), None)


def flat_values(config: RunConfig) -> dict[str, Any]:
    """The fields that are set and the method's own settings, in one mapping."""
    values = identifying_values(config)
    del values["settings"]
    return {**values, **config.settings}


def departures(config: RunConfig) -> dict[str, Any]:
    """The values of a resolved config that its preset would not have given."""
    kept = {
        name: getattr(config, name) for name in (*TASK_FIELDS, "method", "preset", *DATA_FIELDS)
    }
    usual: dict[str, Any] = {}
    with contextlib.suppress(IrmLabError):  # its plugin or its data may be gone
        usual = flat_values(RunConfig(**kept, recipe=config.recipe).resolve())
    changed = {name: v for name, v in flat_values(config).items() if usual.get(name, v) != v}
    changed |= {name: v for name, v in config.settings.items() if usual and name not in usual}
    if config.steps is not None and "epochs" in usual:
        changed["steps"] = config.steps
    if config.epochs is not None and "steps" in usual:
        changed["epochs"] = config.epochs
    changed.pop("seed", None)
    return changed


def chosen_values(config: RunConfig) -> dict[str, Any]:
    return {name: getattr(config, name) for name in _CHOSEN_FIELDS} | departures(config)


def phrase(name: str, value: Any) -> str:
    """One setting in words, such as "batch 1,024"."""
    if name == "dataset":
        return datasets.DATASETS[value].title if value in datasets.DATASETS else str(value)
    if (name, value) == ("batch_size", "full"):
        return "full batch"
    if name in ("epochs", "steps"):
        return plurals.count(value, name.removesuffix("s"))
    if name == "recipe":
        return recipes.RECIPES[value].title if value in recipes.RECIPES else str(value)
    return _PHRASES.get(name, name.replace("_", " ") + " {}").format(number_text(value))


def number_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(number_text, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float) and 1e3 <= value < 1e7:
        return f"{value:,.0f}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def labels(configs: Sequence[RunConfig], *, leave_out: Iterable[str] = ()) -> list[str]:
    """A label for each config: its method, and whatever sets it apart from the others.

    Methods differ in their tuned defaults too, but those count as part of the method.
    """
    chosen = [chosen_values(config) for config in configs]
    names = dict.fromkeys(name for values in chosen for name in values if name not in leave_out)
    differing = [name for name in names if len({repr(values.get(name)) for values in chosen}) > 1]
    data = data_names(configs) if len({config.data for config in configs}) > 1 else {}
    texts = []
    for config in configs:
        values = flat_values(config) | {"preset": config.preset}
        shown = [name for name in differing if name in values]
        if config.selection == "oracle" and "selection" not in shown:
            shown.append("selection")
        parts = [phrase(name, values[name]) for name in shown]
        parts += [data[config.data]] if config.data in data else []
        texts.append(" · ".join([methods.title_of(config.method), *parts]))
    return texts


def group_labels(groups: Sequence[SeedGroup], *, leave_out: Iterable[str] = ()) -> list[str]:
    """Labels that are all different. Groups with one config differ in their code or their data."""
    texts = [
        group.runs[0].method_title + text.removeprefix(methods.title_of(group.config.method))
        for group, text in zip(
            groups, labels([g.config for g in groups], leave_out=tuple(leave_out)), strict=True
        )
    ]
    return told_apart(texts, groups)


def labelled(groups: Sequence[SeedGroup]) -> dict[str, SeedGroup]:
    return dict(zip(group_labels(groups), groups, strict=True))


def told_apart(texts: Sequence[str], groups: Sequence[SeedGroup]) -> list[str]:
    """With the names that the user gave, and a path or a version where two are still equal."""
    texts = [f"{n} ({t})" if (n := g.name) else t for t, g in zip(texts, groups, strict=True)]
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
