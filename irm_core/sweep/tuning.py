"""Searching a method's settings on validation data, with Optuna. Test data is never scored."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from irm_core import methods
from irm_core.common import InputError, checks, devices
from irm_core.common.paths import cache_folder
from irm_core.common.settings import Range, Search, Value
from irm_core.config import RunConfig, presets
from irm_core.runs.run import current_revisions, identifying_values, short_hash
from irm_core.scores.evaluation import DEFAULT_GRID, USUAL_TEST_BETA

if TYPE_CHECKING:
    import optuna

FIRST_SEED = 9000
GOALS = ("worst-case", "worst-group", "training", "beta-0.9")
RANDOM_TRIALS = 10
# A trial whose mean so far trails the best by this much gets no more seeds.
HOPELESS_MARGIN = 0.01


@dataclass(frozen=True)
class Tuning:
    """The best trial so far."""

    values: dict[str, Any]
    """The searched fields, as arguments for RunConfig."""
    goal: str
    score: float
    avg_acc: float
    acc_gap: float
    trials: int
    seeds: int


def search_space(
    config: RunConfig, ranges: Mapping[str, Search] | None = None
) -> dict[str, Search]:
    """The declared ranges and the given ones, less whatever the config sets itself."""
    own = {name: s.search for name, s in config.declared_settings().items() if s.search}
    fixed = {*config.to_dict(), *config.settings, *presets.unused_fields(config)}
    if config.steps is not None:
        fixed.add("epochs")
    declared = {**methods.get(config.method).search, **own, **(ranges or {})}
    return {name: search for name, search in declared.items() if name not in fixed}


def tune(
    config: RunConfig,
    *,
    trials: int = 30,
    seeds: int = 3,
    goal: str = "worst-case",
    ranges: Mapping[str, Search] | None = None,
    device: str = "auto",
    on_trial: Callable[[Tuning], None] = lambda best: None,
) -> Tuning:
    """Search until the study has `trials` trials. Calling it again resumes.

    The "worst-case" goal scores shifted validation environments; "training" scores only the
    training β values, which is all that a practitioner may have. "beta-0.9" scores that one
    environment, as most papers do. "worst-group" scores the worst cell of label and attribute,
    or of label and domain. `ranges` adds to the declared ranges, or replaces some.
    """
    checks.whole("trials", trials, 1, 10_000)
    checks.whole("The number of seeds", seeds, 1, 100)
    checks.choice("goal", goal, GOALS)
    devices.choose(device)
    if config.selection == "oracle":
        raise InputError("Tuning never reads test data, so selection cannot be 'oracle'.")
    space = search_space(config, ranges)
    if not space:
        raise InputError(f"Every setting that {config.method} would search is already given.")

    import optuna

    study = _open_study(config, space, goal, seeds)
    while (done := len(_completed(study))) < trials:
        # Seeded by its place, and blind to a trial that a kill left open, so that a resumed
        # search tries the same values.
        random_trials = min(RANDOM_TRIALS, trials // 2)
        study.sampler = optuna.samplers.TPESampler(
            seed=done, n_startup_trials=random_trials, constant_liar=False
        )
        trial = study.ask()
        values = _arguments(config, {name: _suggest(trial, name, space[name]) for name in space})
        candidate = RunConfig(**presets.merged(config.to_dict(), values))
        to_beat = study.best_value - HOPELESS_MARGIN if done else 0.0
        figures = validate(candidate, goal, seeds, to_beat, device)
        trial.set_user_attr("outcome", {"values": values, **figures})
        study.tell(trial, figures["score"])
        on_trial(_best(study, goal))
    return _best(study, goal)


def _open_study(
    config: RunConfig, space: Mapping[str, Search], goal: str, seeds: int
) -> optuna.Study:
    import optuna
    from optuna.storages import journal

    resolved = config.resolve()
    values = identifying_values(resolved) | dict(resolved.settings)
    held = {name: values[name] for name in values if name not in {*space, "settings", "seed"}}
    identity = short_hash(held, current_revisions(resolved), repr(space), goal, seeds)
    name = f"{config.method}-{identity}"
    path = cache_folder() / "tuning" / f"{name}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    backend = journal.JournalFileBackend(str(path), journal.JournalFileOpenLock(str(path)))
    return optuna.create_study(
        study_name=name,
        storage=journal.JournalStorage(backend),
        direction="maximize",
        load_if_exists=True,
    )


def _completed(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return [trial for trial in study.get_trials(deepcopy=False) if trial.value is not None]


def _best(study: optuna.Study, goal: str) -> Tuning:
    outcome = study.best_trial.user_attrs["outcome"]
    return Tuning(goal=goal, trials=len(_completed(study)), **outcome)


def _suggest(trial: optuna.Trial, name: str, search: Search) -> Value | None:
    if not isinstance(search, Range):
        return trial.suggest_categorical(name, list(search))
    return float(f"{trial.suggest_float(name, search.low, search.high, log=search.log):.3g}")


def _arguments(config: RunConfig, chosen: Mapping[str, Any]) -> dict[str, Any]:
    declared = config.declared_settings()
    own = {
        name: round(value) if type(declared[name].default) is int else value
        for name, value in chosen.items()
        if name in declared
    }
    fields = {name: value for name, value in chosen.items() if name not in declared}
    return fields | ({"settings": own} if own else {})


def validate(
    config: RunConfig, goal: str, seeds: int, to_beat: float = 0.0, device_name: str = "auto"
) -> dict[str, float]:
    """One trial's figures. It gets no more seeds once its mean falls below `to_beat`."""
    from irm_core.training.loop import CHECKPOINTS, fit, load_data

    device = devices.choose(device_name)
    checkpoints = 1 if config.selection == "last" else CHECKPOINTS
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        seeded = config.with_values(seed=seed).resolve()
        data = load_data(seeded, device)
        result = fit(seeded, data, device, scored_on=data.validation, checkpoints=checkpoints)
        if result.selected is None:
            rows.append((0.0, 0.0, 0.0))
        else:
            score = result.selected.score
            merit = score.worst((USUAL_TEST_BETA,) if goal == "beta-0.9" else DEFAULT_GRID)
            if goal == "training":
                merit = score.training_accuracy(seeded.train_betas)
            if goal == "worst-group":
                merit = score.worst_group_acc or 0.0
            rows.append((merit, score.average(), score.gap()))
        if fmean(row[0] for row in rows) < to_beat:
            break
    merit, average, gap = (fmean(column) for column in zip(*rows, strict=True))
    return {"score": merit, "avg_acc": average, "acc_gap": gap, "seeds": len(rows)}
