"""What a comparison has to tune and train, what that costs, and doing it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from irm_core import methods
from irm_core.common import InputError, checks, plurals
from irm_core.common.settings import Search, declared_by
from irm_core.config import FIELDS, RunConfig, presets
from irm_core.execution.backend import Backend, execute, train_all
from irm_core.execution.slurm import SlurmOptions
from irm_core.experiments import tuning
from irm_core.experiments.comparison import Comparison, Entry
from irm_core.experiments.grid import MAX_RUNS
from irm_core.methods import recipes
from irm_core.progress import Progress
from irm_core.runs import Run, Store, estimate, run_id
from irm_core.scores.betas import Grid, checked_grid


def compare(
    methods: Iterable[str],
    *,
    seeds: Iterable[int] = range(5),
    trials: int = 20,
    repeats: int = 3,
    goal: str | None = None,
    ranges: Mapping[str, Search] | None = None,
    test_betas: Iterable[float] | None = None,
    device: str = "auto",
    workers: int = 1,
    cluster: SlurmOptions | None = None,
    store: Store | None = None,
    **fields: Any,
) -> Comparison:
    """Tune each method, train it on `seeds`, and compare it with the first. A second call resumes.

    `fields` are those of RunConfig, and stay fixed. With 0 `trials`, the presets are compared.
    """
    grid = checked_grid(test_betas)
    contest = Contest(methods, fields, seeds, trials, repeats, goal, ranges, store)
    return contest.run(grid, Backend(device, workers, cluster))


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
            estimate.plan_of(config.resolve())  # refuses a run that is too long, or absent data
            if trials:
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

    def best(self, name: str) -> tuning.Tuning | None:
        return self.studies[name].kept() if name in self.studies else None

    def runs_of(self, name: str) -> dict[str, RunConfig]:
        """Resolved configs by id. They are not known until the method's search has ended."""
        if self.trials_left(name):
            return {}
        best, config = self.best(name), self.configs[name]
        config = best.applied_to(config) if best else config
        resolved = (config.with_values(seed=seed).resolve() for seed in self.seeds)
        return {run_id(config): config for config in resolved}

    def trials_left(self, name: str) -> int:
        return self.studies[name].remaining if name in self.studies else 0

    def costs(self) -> list[dict[str, Any]]:
        """What is left to do. The time allows for every trial to get all its seeds."""
        pace, rows = estimate.pace(self.store.runs()), []
        for name, config in self.configs.items():
            done = [key for key in self.runs_of(name) if self.store.reusable(key)]
            trials, runs = self.trials_left(name), len(self.seeds) - len(done)
            each = pace * estimate.modelled_seconds(config.resolve())
            left = {"trials_left": trials, "runs_left": runs}
            seconds = (trials * self.repeats + runs) * each
            rows.append({"method": name, "runs": done, **left, "seconds": seconds})
        return rows

    def describe(self, workers: int = 1) -> str:
        """For example "3 methods: 60 trials and 15 runs to do, at most about 12 min"."""
        costs = self.costs()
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

    def run(
        self, grid: Grid, backend: Backend, report: Callable[[str], None] = lambda line: None
    ) -> Comparison:
        def observe(progress: Progress) -> None:
            report(f"{progress.stage}: trial {progress.done:g} of {progress.total:g}")

        def report_run(key: str, run: Run, count: int, total: int) -> None:
            name = f"{run.method_title}, seed {run.config.seed}"
            report(f"[{count}/{total}] {name}: {run.verdict or run.status}")

        backend.check_device()
        if any(map(self.trials_left, self.studies)):
            self.store.check_writable()
        failures = {}
        for study, ending in execute(list(self.studies.values()), backend, observe):
            failures[study.config.method] = ending.cause
            if not ending.reused:
                report(f"{study.title} {'failed' if ending.cause else 'is done'}")

        planned = {name: self.runs_of(name) for name in self.configs}
        configs = {key: config for own in planned.values() for key, config in own.items()}
        runs = train_all(configs, self.store, backend, report_run)
        entries = [
            Entry(name, tuple(runs[key] for key in keys), self.best(name), failures.get(name, ""))
            for name, keys in planned.items()
        ]
        return Comparison(tuple(entries), tuple(self.seeds), self.trials, self.repeats, grid)


def _configs(names: Iterable[str], fields: Mapping[str, Any]) -> dict[str, RunConfig]:
    """Each method takes those of the settings that it has."""
    if isinstance(names, str) or not (names := list(names)):
        raise InputError(f'Give a list of methods, such as ["erm", "rex"]; got {names!r}.')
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
