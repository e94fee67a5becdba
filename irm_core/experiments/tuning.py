"""Searching a method's settings on validation data, with Optuna. Test data is never scored."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from statistics import fmean
from typing import TYPE_CHECKING, Any

from irm_core import methods
from irm_core.common import InputError, checks, devices
from irm_core.common.paths import home_folder
from irm_core.common.settings import Range, Search, rounded
from irm_core.config import FIELDS, RunConfig, presets
from irm_core.execution.tasks import ComputeTask
from irm_core.experiments.margins import margin
from irm_core.experiments.ranges import are_centred, of_method
from irm_core.experiments.trials import Attempt, Outcome, Trials
from irm_core.progress import Observer, Progress
from irm_core.runs import estimate
from irm_core.runs.run import current_revisions, identifying_values, short_hash
from irm_core.scores.intervals import is_over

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
_SCORE = attrgetter("score")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    """The trial that is chosen so far."""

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
    kept_defaults: bool = False
    """Whether it is the first trial, since no other was better beyond the noise."""
    lead: float | None = None
    """How far the highest score lies above the defaults', whether or not those are kept."""
    margin: float | None = None
    """The lead that noise could explain. Both are None if no trial scored above the defaults."""
    held_out_in_turn: tuple[str, ...] = ()
    """The training domains that gave the score, each to a model that was trained without it."""

    def applied_to(self, config: RunConfig) -> RunConfig:
        return config if self.kept_defaults else _with(config, self.values)


def search_space(
    config: RunConfig, ranges: Mapping[str, Search] | None = None, *, for_preset: bool = False
) -> dict[str, Search]:
    """The declared ranges and the given ones, less whatever the config sets itself."""
    own = {name: s.search for name, s in config.declared_settings().items() if s.search}
    fixed = {*config.to_dict(), *config.settings, *presets.unused_fields(config)}
    if config.steps is not None or config.epochs is not None:
        fixed |= {"epochs", "steps"}
    fields = methods.get(config.method).search if for_preset else of_method(config)
    declared = {**fields, **own, **(ranges or {})}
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
    for_preset: bool = False,
) -> Tuning:
    """Search until the study has `trials` trials. Calling it again resumes.

    docs/compare.md explains the goals; by default it is the one that suits the method. `ranges`
    adds to the declared ranges, or replaces some.

    A search `for_preset` must owe nothing to the defaults that it is to replace. It takes the
    ranges as declared, trains on every training domain, and chooses the highest score.
    """
    if methods.is_baseline(config.method):
        raise InputError(f"{config.method} is a baseline, and has no settings to tune.")
    study = Study(config, trials, seeds, goal, ranges, for_preset=for_preset)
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
        *,
        for_preset: bool = False,
    ) -> None:
        method = methods.get(config.method)
        self.config, self.ranges, self.for_preset = config, dict(ranges or {}), for_preset
        self.trials = checks.whole("trials", trials, 1, 10_000)
        self.seeds = checks.whole("The number of seeds", seeds, 1, 100)
        goal = usual_goal(config) if goal is None else goal
        self.goal = checks.choice("goal", goal, GOALS)
        self.space = search_space(config, ranges, for_preset=for_preset)
        self._check(method, config.resolve())
        self.id, self.title = self.current_id(), f"Tuning {config.method}"
        self.saved = Trials(home_folder() / "tuning" / self.id)

    def current_id(self) -> str:
        resolved = self.config.resolve()
        space = search_space(self.config, self.ranges, for_preset=self.for_preset)
        values = identifying_values(resolved) | dict(resolved.settings)
        ignored = {"settings", "seed", *(space if self.for_preset else ())}
        held = {name: values[name] for name in values.keys() - ignored}
        search = repr(space), self.goal, self.seeds, self.for_preset
        identity = short_hash(held, current_revisions(resolved), *search)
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
            _tell(study, choices, outcome)
        while (done := len(outcomes)) < self.trials:
            if done or self.for_preset:
                # Seeded by its place, so that a resumed search tries the same values.
                study.sampler = optuna.samplers.TPESampler(
                    seed=done,
                    n_startup_trials=min(RANDOM_TRIALS, self.trials // 2),
                    constant_liar=False,
                )
                trial = study.ask(choices)
                outcome = self._try_point(trial.params, outcomes, device)
                study.tell(trial, outcome.score)
            else:
                outcome = self._try_defaults(device)
                _tell(study, choices, outcome)
            outcomes.append(outcome)
            self.saved.write(done, outcome)
            on_trial(self.best(outcomes))

    def _try_defaults(self, device: str) -> Outcome:
        resolved, declared = self.config.resolve(), self.config.declared_settings()
        known = resolved.to_dict() | {name: own.default for name, own in declared.items()}
        known |= resolved.settings
        point = {name: known[name] for name in self.space if name in known}
        is_inside = all(
            name in point and _holds(search, point[name]) for name, search in self.space.items()
        )
        attempts = tuple(self._attempts(self.config, device))
        score = fmean(map(_SCORE, attempts))
        return Outcome(self._nested(point), point if is_inside else None, score, attempts)

    def _try_point(self, point: dict[str, Any], earlier: list[Outcome], device: str) -> Outcome:
        leader = max(earlier, key=_SCORE, default=None)
        values, attempts = self._arguments(point), []
        for attempt in self._attempts(_with(self.config, values), device):
            attempts.append(attempt)
            score = fmean(map(_SCORE, attempts))
            if leader and attempt.held_out:
                # The domains so far may be harder or easier than the rest.
                score += leader.score - fmean(leader.scores[: len(attempts)])
            if leader and score < leader.score - HOPELESS_MARGIN:
                break
        return Outcome(values, point, score, tuple(attempts))

    def _attempts(self, config: RunConfig, device: str) -> Iterator[Attempt]:
        from irm_core.experiments.validating import attempt  # it brings torch

        for turn in range(self.seeds):
            seeded = config.with_values(seed=FIRST_SEED + turn)
            yield attempt(seeded, self.goal, device, None if self.for_preset else turn)

    def best(self, outcomes: Sequence[Outcome]) -> Tuning:
        top, (defaults, *rivals) = max(outcomes, key=_SCORE), outcomes
        if self.for_preset:
            return self._tuning(top, len(outcomes))
        if not is_over(top.score, defaults.score):
            return self._tuning(defaults, len(outcomes), kept_defaults=True)
        lead, noise = top.score - defaults.score, margin(top, defaults, rivals)
        chosen = top if lead > noise else defaults
        found = self._tuning(chosen, len(outcomes), kept_defaults=chosen is defaults)
        return replace(found, lead=lead, margin=noise)

    def _tuning(self, chosen: Outcome, trials: int, *, kept_defaults: bool = False) -> Tuning:
        held_out = (attempt.held_out for attempt in chosen.attempts if attempt.held_out)
        return Tuning(
            values=chosen.values,
            goal=self.goal,
            score=chosen.score,
            avg_acc=chosen.mean("avg_acc"),
            acc_gap=chosen.mean("acc_gap"),
            trials=trials,
            seeds=len(chosen.attempts),
            warnings=(*_failures(chosen), *(() if kept_defaults else self._edges(chosen))),
            kept_defaults=kept_defaults,
            held_out_in_turn=tuple(dict.fromkeys(held_out)),
        )

    def _say_if_ranges_are_inherited(self) -> None:
        method = methods.get(self.config.method)
        names = [name for name in method.search if name in self.space.keys() - self.ranges]
        if names and methods.inherits(method, "search") and not are_centred(self.config):
            logger.warning(
                "%s declares no ranges for %s, so it gets those that suit our methods on "
                "Colored-MNIST. Its class can set search to its own ranges, or to {} for none.",
                method.name,
                ", ".join(names),
            )

    def _edges(self, outcome: Outcome) -> Iterator[str]:
        declared = self.config.declared_settings()
        for name, value in (outcome.point or {}).items():
            search = self.space[name]
            if not isinstance(search, Range) or search.low == search.high:
                continue
            low, at, high = map(math.log if search.log else float, (search.low, value, search.high))
            place = (at - low) / (high - low)
            side, end = ("low", search.low) if place < 0.5 else ("high", search.high)
            limits = (declared[name].low, declared[name].high) if name in declared else ()
            if min(place, 1 - place) <= EDGE and end not in limits:
                yield (
                    f"The best {name}, {rounded(value):g}, is at the {side} edge of its range, "
                    f"{search.low:g} to {search.high:g}. A better one may lie beyond."
                )

    def _arguments(self, point: Mapping[str, Any]) -> dict[str, Any]:
        declared = self.config.declared_settings()
        values = {}
        for name, value in point.items():
            if isinstance(self.space[name], Range):
                stored = (
                    type(declared[name].default) if name in declared else FIELDS[name].type.stored
                )
                value = rounded(value) if issubclass(float, stored) else round(rounded(value))
            values[name] = value
        return self._nested(values)

    def _nested(self, values: Mapping[str, Any]) -> dict[str, Any]:
        declared = self.config.declared_settings()
        fields = {name: value for name, value in values.items() if name not in declared}
        own = {name: value for name, value in values.items() if name in declared}
        return fields | ({"settings": own} if own else {})


def _holds(search: Search, value: Any) -> bool:
    if isinstance(search, Range):
        return not isinstance(value, str) and bool(search.low <= value <= search.high)
    return value in search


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


def _tell(
    study: optuna.Study, choices: dict[str, optuna.distributions.BaseDistribution], outcome: Outcome
) -> None:
    import optuna

    if (point := outcome.point) is not None:
        study.add_trial(
            optuna.create_trial(params=point, distributions=choices, value=outcome.score)
        )


def _failures(outcome: Outcome) -> Iterator[str]:
    verdicts = [attempt.verdict for attempt in outcome.attempts]
    if diverged := verdicts.count("diverged"):
        yield f"The chosen trial diverged with {diverged} of its {len(verdicts)} seeds."
    elif verdicts.count("collapsed") >= len(verdicts) / 2:
        yield "The chosen trial is at chance, so the search found nothing that clearly learns."
    elif outcome.mean("worst_group_acc") < _ROUNDS_TO_ZERO:
        yield "The chosen trial gets 0% of one group right."
