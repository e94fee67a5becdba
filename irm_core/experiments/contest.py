"""What a comparison has to tune and train, what that costs, and doing it."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from irm_core import methods
from irm_core.common import InputError, checks, plurals
from irm_core.common.settings import Search, declared_by
from irm_core.config import FIELDS, RunConfig, presets
from irm_core.config.readiness import plan_of
from irm_core.execution.backend import Backend, execute, train_all
from irm_core.experiments import tuning
from irm_core.experiments.comparison import Comparison, Entry, run_name
from irm_core.experiments.grid import MAX_RUNS
from irm_core.methods import recipes
from irm_core.progress import Observer, Progress, ignore
from irm_core.runs import Run, Store, estimate, run_id
from irm_core.scores.betas import Grid

Cost = dict[str, Any]
Work = Callable[[Sequence["Contest"]], list[list[Entry]]]
"""It gives each contest's entries, having done what is left to do for them."""


class Contest:
    """Making one checks everything that can be checked before training, and trains nothing."""

    def __init__(
        self,
        names: Iterable[str],
        fields: Mapping[str, Any],
        seeds: Iterable[Any],
        trials: int,
        repeats: int,
        goal: str | None = None,
        ranges: Mapping[str, Search] | None = None,
        store: Store | None = None,
    ) -> None:
        self.store, self.configs = store or Store(), _configs(names, fields)
        self.trials = checks.whole("trials", trials, 0, 10_000)
        self.repeats = checks.whole("repeats", repeats, 1, 100)
        self.seeds = self._checked_seeds(seeds)
        self.studies: dict[str, tuning.Study] = {}
        if not trials and (goal or ranges):
            raise InputError("With 0 trials nothing is tuned, so give no goal and no range.")
        unused = dict(ranges or {})
        for name, config in self.configs.items():
            plan_of(config.resolve())  # refuses a run that would fail
            if trials and not methods.is_baseline(name):
                applies = {*config.declared_settings(), *FIELDS} - presets.unused_fields(config)
                own = {key: search for key, search in (ranges or {}).items() if key in applies}
                if (study := tuning.Study(config, trials, repeats, goal, own)).space:
                    self.studies[name] = study
                unused = {key: search for key, search in unused.items() if key not in own}
        if unused:
            raise InputError(f"None of these methods has a setting {checks.shown(min(unused))}.")

    def _checked_seeds(self, given: Iterable[Any]) -> list[int]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise InputError(f"seeds must be a list such as [0, 1, 2]; got {checks.shown(given)}.")
        most = MAX_RUNS // len(self.configs)
        seeds = [RunConfig(seed=seed).seed for seed, _ in zip(given, range(most + 1), strict=False)]
        if not 1 <= len(seeds) <= most:
            raise InputError(f"Give 1 to {most:,} seeds.")
        if used := [seed for seed in seeds if 0 <= seed - tuning.FIRST_SEED < 100]:
            raise InputError(f"Seed {used[0]} is kept for tuning. Use seeds below 9000.")
        return list(dict.fromkeys(seeds))

    def seeds_of(self, name: str) -> list[int]:
        return self.seeds

    def only(self, name: str) -> Self:
        """For one model of this method."""
        own = copy.copy(self)
        own.configs, own.seeds = {name: self.configs[name]}, self.seeds[:1]
        own.studies = {name: self.studies[name]} if name in self.studies else {}
        return own

    def best(self, name: str) -> tuning.Tuning | None:
        return self.studies[name].kept() if name in self.studies else None

    def runs_of(self, name: str) -> dict[str, RunConfig]:
        """Resolved configs by id. They are not known until the method's search has ended."""
        if self.trials_left(name):
            return {}
        best, config = self.best(name), self.configs[name]
        config = best.applied_to(config) if best else config
        resolved = (config.with_values(seed=seed).resolve() for seed in self.seeds_of(name))
        return {run_id(config): config for config in resolved}

    def trials_left(self, name: str) -> int:
        return self.studies[name].remaining if name in self.studies else 0

    def costs(self) -> list[Cost]:
        """What is left to do. The time allows for every trial to get all its seeds."""
        pace, rows = estimate.pace(self.store.runs()), []
        for name, config in self.configs.items():
            done = [key for key in self.runs_of(name) if self.store.reusable(key)]
            trials, runs = self.trials_left(name), len(self.seeds_of(name)) - len(done)
            each = pace * estimate.modelled_seconds(config.resolve())
            left = {"trials_left": trials, "runs_left": runs}
            seconds = (trials * self.repeats + runs) * each
            rows.append({"method": name, "runs": done, **left, "seconds": seconds})
        return rows

    def planned(self) -> dict[str, RunConfig]:
        """Ask once: a plug-in whose runs are never reused gets new ids each time."""
        return {key: own for name in self.configs for key, own in self.runs_of(name).items()}

    def entries(self, runs: Sequence[Run], failures: Mapping[str, str]) -> list[Entry]:
        """`failures` has the cause for each search that failed, by its id."""
        return [
            Entry(
                name,
                tuple(run for run in runs if run.config.method == name),
                self.best(name),
                failures.get(self.studies[name].id, "") if name in self.studies else "",
            )
            for name in self.configs
        ]

    def run(self, grid: Grid, work: Work) -> Comparison:
        (entries,) = work([self])
        return Comparison(tuple(entries), tuple(self.seeds), self.trials, self.repeats, grid)


def describe(costs: Sequence[Cost], workers: int = 1) -> str:
    """For example "3 methods: 60 trials and 15 runs to do, up to about 12 min"."""
    trials, runs, seconds = (
        sum(row[key] for row in costs) for key in ("trials_left", "runs_left", "seconds")
    )
    start = plurals.count(len(costs), "method")
    if not runs:
        return f"{start}: every trial and run is done"
    seconds /= min(workers, sum(row["trials_left"] > 0 for row in costs) or runs)
    return (
        f"{start}: {plurals.count(trials, 'trial')} and {plurals.count(runs, 'run')} to do, "
        f"{'up to ' * bool(trials)}about {estimate.duration(seconds)}"
    )


def working(
    backend: Backend, report: Callable[[str], None] = lambda line: None, observer: Observer = ignore
) -> Work:
    """It tunes and then trains. `observer` follows each run that is trained in this process."""

    def observe(progress: Progress) -> None:
        report(f"{progress.stage}: trial {progress.done:g} of {progress.total:g}")

    def report_run(key: str, run: Run, count: int, total: int) -> None:
        report(f"[{count}/{total}] {run_name(run)}: {run.verdict or run.status}")

    def work(contests: Sequence[Contest]) -> list[list[Entry]]:
        backend.check_device()
        store, failures = contests[0].store, {}
        studies = [study for contest in contests for study in contest.studies.values()]
        if any(study.remaining for study in studies):
            store.check_writable()
        for study, ending in execute(studies, backend, observe):
            failures[study.id] = ending.cause
            if not ending.reused:
                report(f"{study.title} {'failed' if ending.cause else 'is done'}")

        planned = [contest.planned() for contest in contests]
        configs = {key: config for own in planned for key, config in own.items()}
        runs = train_all(configs, store, backend, report_run, observer)
        return [
            contest.entries([runs[key] for key in keys], failures)
            for contest, keys in zip(contests, planned, strict=True)
        ]

    return work


def listed_methods(names: Iterable[str]) -> list[str]:
    if isinstance(names, str) or not (names := list(names)):
        raise InputError(f'Give a list of methods, such as ["erm", "rex"]; got {names!r}.')
    return list(dict.fromkeys(methods.get(name).name for name in names))


def _configs(names: Iterable[str], fields: Mapping[str, Any]) -> dict[str, RunConfig]:
    """Each method takes those of the settings that it has."""
    names = listed_methods(names)
    for name in fields:
        if name in ("method", "seed"):
            raise InputError(f"A comparison takes a list of {name}s, and not one {name}.")
        checks.choice("field", name, [*FIELDS, "settings"])
    recipe, given = recipes.get(fields.get("recipe", RunConfig.recipe)), fields.get("settings", {})
    if not isinstance(given, Mapping):
        raise InputError(f"settings must map names to values; got {checks.shown(given)}.")
    declared = {name: declared_by(methods.get(name), recipe) for name in names}
    for key in given:
        checks.choice("setting", key, {each: None for own in declared.values() for each in own})
    return {
        name: RunConfig(
            **{**fields, "method": name, "settings": {k: given[k] for k in given if k in own}}
        )
        for name, own in declared.items()
    }
