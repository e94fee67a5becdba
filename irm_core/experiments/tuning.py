"""Searching a method's settings on validation data, with Optuna. Test data is never scored."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from irm_core import methods
from irm_core.common import InputError, checks, devices
from irm_core.common.paths import cache_folder
from irm_core.common.settings import Range, Search
from irm_core.config import FIELDS, RunConfig, presets
from irm_core.execution.tasks import ComputeTask
from irm_core.experiments.trials import Outcome, Trials
from irm_core.progress import Observer, Progress
from irm_core.runs import estimate
from irm_core.runs.run import current_revisions, identifying_values, short_hash
from irm_core.scores.catalogue import WORST_GROUP
from irm_core.training.placing import device_for

if TYPE_CHECKING:
    import optuna

FIRST_SEED = 9000
GOALS = ("worst-case", "worst-group", "found-groups", "training", "beta-0.9")
RANDOM_TRIALS = 10
# A trial whose mean so far trails the best by this much gets no more seeds.
HOPELESS_MARGIN = 0.01
# A winner within this share of a range from one of its ends is at the edge.
EDGE = 0.05
_ROUNDS_TO_ZERO = 0.005

logger = logging.getLogger(__name__)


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
    warnings: tuple[str, ...] = ()
    """Reasons to doubt it."""

    def applied_to(self, config: RunConfig) -> RunConfig:
        return _with(config, self.values)


def search_space(
    config: RunConfig, ranges: Mapping[str, Search] | None = None
) -> dict[str, Search]:
    """The declared ranges and the given ones, less whatever the config sets itself."""
    own = {name: s.search for name, s in config.declared_settings().items() if s.search}
    fixed = {*config.to_dict(), *config.settings, *presets.unused_fields(config)}
    if config.steps is not None or config.epochs is not None:
        fixed |= {"epochs", "steps"}
    declared = {**methods.get(config.method).search, **own, **(ranges or {})}
    return {name: search for name, search in declared.items() if name not in fixed}


def usual_goal(config: RunConfig) -> str:
    """The goal that asks for no more than the method says it needs, where there is one."""
    method = methods.get(config.method)
    if _finds_groups(method):
        return "found-groups"
    by_cell = methods.Need.VALIDATION_ATTRIBUTES in (method.needs_with(config) or ())
    return "worst-group" if by_cell else "worst-case"


def _finds_groups(method: type[methods.Method]) -> bool:
    return method.validation_score is not methods.Method.validation_score


def tune(
    config: RunConfig,
    *,
    trials: int = 30,
    seeds: int = 3,
    goal: str | None = None,
    ranges: Mapping[str, Search] | None = None,
    device: str = "auto",
    on_trial: Callable[[Tuning], None] = lambda best: None,
) -> Tuning:
    """Search until the study has `trials` trials. Calling it again resumes.

    docs/compare.md explains the goals; by default it is the one that suits the method. `ranges`
    adds to the declared ranges, or replaces some.
    """
    study = Study(config, trials, seeds, goal, ranges)
    if not study.space:
        raise InputError(f"Every setting that {config.method} would search is already given.")
    study.run(device, on_trial)
    return study.best(study.saved.read())


class Study(ComputeTask[Tuning]):
    """One search. Making it checks its arguments, and needs neither torch nor Optuna."""

    def __init__(
        self,
        config: RunConfig,
        trials: int,
        seeds: int,
        goal: str | None = None,
        ranges: Mapping[str, Search] | None = None,
    ) -> None:
        method = methods.get(config.method)
        self.config, self.ranges = config, dict(ranges or {})
        self.trials = checks.whole("trials", trials, 1, 10_000)
        self.seeds = checks.whole("The number of seeds", seeds, 1, 100)
        goal = usual_goal(config) if goal is None else goal
        self.goal = checks.choice("goal", goal, GOALS)
        self.space = search_space(config, ranges)
        self._check(method, config.resolve())
        self.id, self.title = self.current_id(), f"Tuning {config.method}"
        self.saved = Trials(cache_folder() / "tuning" / self.id)

    def current_id(self) -> str:
        resolved, space = self.config.resolve(), search_space(self.config, self.ranges)
        values = identifying_values(resolved) | dict(resolved.settings)
        held = {name: values[name] for name in values.keys() - {*space, "settings", "seed"}}
        identity = short_hash(held, current_revisions(resolved), repr(space), self.goal, self.seeds)
        return f"{resolved.method}-{identity}"

    def _check(self, method: type[methods.Method], resolved: RunConfig) -> None:
        if self.config.selection == "oracle":
            raise InputError("Tuning never reads test data, so selection cannot be 'oracle'.")
        if self.goal == "found-groups" and not _finds_groups(method):
            raise InputError(f"{method.name} finds no groups, so its goal cannot be found-groups.")
        if self.goal == "beta-0.9" and resolved.train_betas is None:
            raise InputError(f"{resolved.dataset} has no β, so the goal cannot be beta-0.9.")
        for name in self.ranges:
            checks.choice("setting", name, [*self.config.declared_settings(), *FIELDS])
            if name not in self.space:
                raise InputError(f"{name} cannot be searched: it is fixed, or has no effect here.")
        for name, search in self.space.items():
            ends = (search.low, search.high) if isinstance(search, Range) else search
            for value in ends:
                _with(self.config, self._arguments({name: value}))
            if not ends or (
                isinstance(search, Range)
                and (search.low > search.high or (search.log and search.low <= 0))
            ):
                raise InputError(
                    f"The range of {name} must rise, and start above 0 if it is logarithmic; got "
                    f"{search}."
                )

    @property
    def remaining(self) -> int:
        return max(0, self.trials - len(self.saved.read()))

    def modelled_seconds(self) -> float:
        """It allows for every trial to get all its seeds."""
        return self.remaining * self.seeds * estimate.modelled_seconds(self.config.resolve())

    def check_writable(self) -> None:
        self.saved.check_writable()

    def kept(self) -> Tuning | None:
        """Trials beyond the budget, from a longer search, do not count."""
        return None if self.remaining else self.best(self.saved.read()[: self.trials])

    def compute(self, device: str, observer: Observer) -> Tuning:
        self.run(device, lambda best: observer(Progress(self.title, best.trials, self.trials)))
        return self.best(self.saved.read()[: self.trials])

    def run(self, device: str, on_trial: Callable[[Tuning], None]) -> None:
        if len(outcomes := self.saved.read()) >= self.trials:
            return
        self.saved.check_writable()
        devices.check_present(device)
        self._say_if_ranges_are_inherited()

        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study, choices = optuna.create_study(direction="maximize"), _distributions(self.space)
        for outcome in outcomes:
            point, score = self._point(outcome), outcome["score"]
            study.add_trial(optuna.create_trial(params=point, distributions=choices, value=score))
        while (done := len(outcomes)) < self.trials:
            # Seeded by its place, so that a resumed search tries the same values.
            study.sampler = optuna.samplers.TPESampler(
                seed=done,
                n_startup_trials=min(RANDOM_TRIALS, self.trials // 2),
                constant_liar=False,
            )
            trial = study.ask(choices)
            values = self._arguments(trial.params)
            to_beat = study.best_value - HOPELESS_MARGIN if done else 0.0
            figures = validate(_with(self.config, values), self.goal, self.seeds, to_beat, device)
            outcomes.append({"values": values, "point": trial.params, **figures})
            self.saved.write(done, outcomes[-1])
            study.tell(trial, figures["score"])
            on_trial(self.best(outcomes))

    def best(self, outcomes: Sequence[Outcome]) -> Tuning:
        best = max(outcomes, key=lambda outcome: outcome["score"])
        kept = {name: best[name] for name in ("values", "score", "avg_acc", "acc_gap", "seeds")}
        warnings = (*_failures(best), *self._edges(best))
        return Tuning(goal=self.goal, trials=len(outcomes), warnings=warnings, **kept)

    def _say_if_ranges_are_inherited(self) -> None:
        method = methods.get(self.config.method)
        names = [name for name in method.search if name in self.space.keys() - self.ranges]
        if names and methods.inherits(method, "search"):
            logger.warning(
                "%s declares no ranges for %s, so it gets those that suit our methods on "
                "Colored-MNIST. Its class can set search to its own ranges, or to {} for none.",
                method.name,
                ", ".join(names),
            )

    def _edges(self, outcome: Outcome) -> Iterator[str]:
        declared = self.config.declared_settings()
        for name, value in self._point(outcome).items():
            search = self.space[name]
            if not isinstance(search, Range) or search.low == search.high:
                continue
            low, at, high = map(math.log if search.log else float, (search.low, value, search.high))
            place = (at - low) / (high - low)
            side, end = ("low", search.low) if place < 0.5 else ("high", search.high)
            limits = (declared[name].low, declared[name].high) if name in declared else ()
            if min(place, 1 - place) <= EDGE and end not in limits:
                yield (
                    f"The best {name}, {_rounded(value):g}, is at the {side} edge of its range, "
                    f"{search.low:g} to {search.high:g}. A better one may lie beyond."
                )

    def _point(self, outcome: Outcome) -> dict[str, Any]:
        """What Optuna suggested. A journal's trial has only the values, which were rounded."""
        values = outcome.get("point") or outcome["values"] | outcome["values"].get("settings", {})
        return {
            name: min(max(values[name], s.low), s.high) if isinstance(s, Range) else values[name]
            for name, s in self.space.items()
        }

    def _arguments(self, point: Mapping[str, Any]) -> dict[str, Any]:
        declared = self.config.declared_settings()
        fields: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name, value in point.items():
            if isinstance(self.space[name], Range):
                stored = (
                    type(declared[name].default) if name in declared else FIELDS[name].type.stored
                )
                value = _rounded(value) if issubclass(float, stored) else round(_rounded(value))
            (own if name in declared else fields)[name] = value
        return fields | ({"settings": own} if own else {})


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _with(config: RunConfig, values: Mapping[str, Any]) -> RunConfig:
    return RunConfig(**presets.merged(config.to_dict(), values))


def _distributions(space: Mapping[str, Search]) -> dict[str, optuna.distributions.BaseDistribution]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    return {
        name: FloatDistribution(search.low, search.high, search.log)
        if isinstance(search, Range)
        else CategoricalDistribution(search)
        for name, search in space.items()
    }


def _failures(outcome: Outcome) -> Iterator[str]:
    if diverged := outcome.get("diverged"):
        yield f"The best trial diverged with {diverged} of its {outcome['seeds']} seeds."
    elif outcome.get("collapsed", 0) >= outcome["seeds"] / 2:
        yield "The best trial is at chance, so the search found nothing that learns."
    elif outcome.get("worst_group_acc", 1) < _ROUNDS_TO_ZERO:
        yield "The best trial gets 0% of one group right."


def validate(
    config: RunConfig, goal: str, seeds: int, to_beat: float = 0.0, device_name: str = "auto"
) -> dict[str, float]:
    """One trial's figures. It gets no more seeds once its mean falls below `to_beat`."""
    from irm_core.training.loop import CHECKPOINTS, fit, load_data
    from irm_core.training.selection import merit_by

    device = device_for(config.resolve(), device_name).device
    picks = config.selection != "last" or methods.get(config.method).picks_checkpoint(
        config.resolve()
    )
    rows, verdicts = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        seeded = config.with_values(seed=seed).resolve()
        data = load_data(seeded, device)
        result = fit(
            seeded, data, device, scored_on=data.validation, checkpoints=CHECKPOINTS if picks else 1
        )
        verdicts.append(result.selected.score.verdict if result.selected else "diverged")
        if result.selected is None:
            rows.append((0.0, 0.0, 0.0, 0.0))
        else:
            score = result.selected.score
            is_own = goal == "found-groups"
            merit = result.validation_score if is_own else merit_by(goal, score, seeded)
            if merit and not merit > 0:  # NaN too
                raise InputError(
                    f"For tuning, {config.method}'s validation_score must be 0 or more, since a "
                    f"run that diverges scores 0; got {merit:g}."
                )
            rows.append((merit or 0.0, score.average(), score.gap(), WORST_GROUP.of(score) or 0.0))
        if fmean(row[0] for row in rows) < to_beat:
            break
    names = ("score", "avg_acc", "acc_gap", "worst_group_acc")
    means = map(fmean, zip(*rows, strict=True))
    counts = {verdict: verdicts.count(verdict) for verdict in ("collapsed", "diverged")}
    return {**dict(zip(names, means, strict=True)), "seeds": len(rows), **counts}
