"""What a comparison has to tune and train, what that costs, and doing it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from irm_core import methods
from irm_core.common import InputError, checks, devices, plurals
from irm_core.common.settings import Search, declared_by
from irm_core.config import FIELDS, RunConfig, presets
from irm_core.execution.slurm import SlurmOptions, train_on_slurm
from irm_core.execution.workers import MAX_WORKERS, train_in_workers
from irm_core.experiments import tuning
from irm_core.experiments.comparison import Comparison, Entry
from irm_core.experiments.grid import MAX_RUNS
from irm_core.experiments.searches import run_searches
from irm_core.methods import recipes
from irm_core.progress import Progress
from irm_core.runs import Run, Store, estimate, run_id
from irm_core.scores.betas import Grid, checked_grid
from irm_core.training.recounting import with_cells
from irm_core.training.runner import attempt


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
    return contest.run(grid, device=device, workers=workers, cluster=cluster)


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
                aim = tuning.METHODS_OWN if goal is None else goal
                self.studies[name] = tuning.Study(config, trials, repeats, aim, own)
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
        """Of a finished search. Trials beyond the budget, from a longer search, do not count."""
        study = self.studies.get(name)
        if study is None or not study.space or study.remaining:
            return None
        return study.best(study.saved.read()[: self.trials])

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
        self,
        grid: Grid,
        *,
        device: str = "auto",
        workers: int = 1,
        cluster: SlurmOptions | None = None,
        report: Callable[[str], None] = lambda line: None,
    ) -> Comparison:
        checks.whole("workers", workers, 1, MAX_WORKERS)
        # A cluster's nodes may have a GPU that this machine lacks.
        (devices.check_name if cluster else devices.check_present)(device)
        waiting = [study for study in self.studies.values() if study.remaining]
        if waiting:
            self.store.check_writable()

        def observe(progress: Progress) -> None:
            report(f"{progress.stage}: trial {progress.done:g} of {progress.total:g}")

        failures = {}
        for study, cause in run_searches(
            waiting, device=device, workers=workers, cluster=cluster, observer=observe
        ):
            failures[study.config.method] = cause
            report(f"Tuning {study.config.method} {'failed' if cause else 'is done'}")

        planned = {name: self.runs_of(name) for name in self.configs}
        configs = {key: config for own in planned.values() for key, config in own.items()}
        runs = {
            key: with_cells(run, device) for key in configs if (run := self.store.reusable(key))
        }
        missing = {key: config for key, config in configs.items() if key not in runs}
        # Not by id, since code that cannot be checked for changes has a new id for every run.
        key_of = {(config.method, config.seed): key for key, config in missing.items()}
        for count, run in enumerate(self._train(missing, device, workers, cluster), 1):
            runs[key_of[run.config.method, run.config.seed]] = run
            name = f"{run.method_title}, seed {run.config.seed}"
            report(f"[{count}/{len(missing)}] {name}: {run.verdict or run.status}")
        entries = [
            Entry(name, tuple(runs[key] for key in keys), self.best(name), failures.get(name, ""))
            for name, keys in planned.items()
        ]
        return Comparison(tuple(entries), tuple(self.seeds), self.trials, self.repeats, grid)

    def _train(
        self,
        configs: Mapping[str, RunConfig],
        device: str,
        workers: int,
        cluster: SlurmOptions | None,
    ) -> Iterable[Run]:
        if not configs:
            return ()
        self.store.check_writable()
        if cluster:
            return train_on_slurm(configs, self.store, cluster, device)
        if workers > 1:
            return train_in_workers(configs, self.store, workers, device)
        return (attempt(config, device=device, store=self.store) for config in configs.values())


def _configs(names: Iterable[str], fields: Mapping[str, Any]) -> dict[str, RunConfig]:
    """Each method takes those of the settings that it has."""
    if isinstance(names, str) or not (names := list(names)):
        raise InputError(f'Give a list of methods, such as ["erm", "rex"]; got {names!r}.')
    for name in fields:
        if name in ("method", "seed"):
            raise InputError(f"A comparison takes a list of {name}s, and not one {name}.")
        checks.choice("field", name, FIELDS)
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
