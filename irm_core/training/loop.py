"""The training loop: steps, checkpoints, progress and divergence."""

import time
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor

from irm_core import code_hash, datasets, methods
from irm_core.batches.predicting import probe
from irm_core.common import checks, plurals
from irm_core.config import RunConfig
from irm_core.datasets.environments import Data, EvaluationSet
from irm_core.datasets.validation import Validation
from irm_core.methods.base import M, Objective
from irm_core.methods.groups import natural_weights
from irm_core.methods.plan import Config, Plan
from irm_core.models.kinds import Architecture
from irm_core.models.network import Network
from irm_core.progress import Observer, Progress, ignore, reported
from irm_core.scores.checkpoint import Checkpoint
from irm_core.training.scoring import score
from irm_core.training.selection import Selector
from irm_core.training.trainer import Trainer, plain_shape

CHECKPOINTS = 20
REPORT_SECONDS = 0.02
# Reading a loss waits for the device, so losses are checked in bulk.
STEPS_BETWEEN_CHECKS = 256


@dataclass(frozen=True)
class Fit:
    """What training produced. A run that diverged has no selected checkpoint and no model."""

    plan: Plan
    architecture: Architecture
    history: list[Checkpoint]
    steps: int
    seconds: float
    selected: Checkpoint | None
    model: Network | None
    message: str
    validation_score: float | None = None
    """Of the model, by its method's own measure."""


def load_data(config: RunConfig, device: torch.device, observer: Observer = ignore) -> Data:
    trained_on = methods.get(config.method).data_config(config)
    with code_hash.training():
        return datasets.get(config.dataset).load(trained_on, device, observer)


def fit(
    config: RunConfig,
    data: Data,
    device: torch.device,
    *,
    scored_on: EvaluationSet,
    observer: Observer = ignore,
    checkpoints: int = CHECKPOINTS,
) -> Fit:
    """Train a resolved config. `scored_on` is only recorded, unless the selection is "oracle"."""
    if methods.is_baseline(config.method):
        return _fit_baseline(config, data, device, scored_on)
    started = time.perf_counter()
    with torch.enable_grad(), code_hash.training():
        trainer = Trainer(config, data, device)
        method = trainer.method
        method.validation_data = Validation(data.validation, config, tuple(map(len, data.train)))
        trainer.example_weights = method.example_weights(_EarlierPhase(data, device, observer))
        picks = config.selection == "last" and method.picks_checkpoint(config)
        picks &= not method.has_last_stage()
        own_rule = method.validation_score if picks else None
        selector = Selector(config, data.validation, own_rule, scored_on is data.validation)
        loop = _Loop(trainer, selector, scored_on, observer, data.probes)
        diverged_at = loop.run(checkpoints)

    message = ""
    if diverged_at is not None:
        message = (
            f"Diverged at step {diverged_at:,}. Try a smaller learning rate or penalty weight."
        )
    elif trainer.steps_done < trainer.plan.steps:
        message = f"The method's stopping rule ended training at step {trainer.steps_done:,}."
    model = None if diverged_at else selector.model
    return Fit(
        plan=trainer.plan,
        architecture=trainer.architecture,
        history=loop.history,
        steps=diverged_at or trainer.steps_done,
        seconds=time.perf_counter() - started,
        selected=None if diverged_at else selector.checkpoint,
        model=model,
        message=" ".join([message, *method.run_notes]).strip(),
        validation_score=None if model is None else method.validation_score(model),
    )


def _fit_baseline(
    config: RunConfig, data: Data, device: torch.device, scored_on: EvaluationSet
) -> Fit:
    from irm_core.training import baselines  # scikit-learn is slow to import

    started = time.perf_counter()
    model = baselines.fitted(config, data, plain_shape(config, data)).to(device).eval()
    plan, only = Plan.of(config, max(map(len, data.train))), Checkpoint(0, score(model, scored_on))
    unstable = plurals.joined(map(checks.shown, model.architecture.left_out))
    message = f"Left out as unstable: {unstable}." * bool(unstable)
    seconds = time.perf_counter() - started
    return Fit(plan, model.architecture, [only], 0, seconds, only, model, message)


@dataclass(frozen=True)
class _EarlierPhase:
    data: Data
    device: torch.device
    observer: Observer

    def __call__(self, config: Config) -> Network:
        return self.with_method(methods.get(config.method), config).model()

    def with_method(self, method: type[M], config: Config) -> M:
        resolved = RunConfig(**config.to_dict()).resolve()
        trainer = Trainer(resolved, self.data, self.device, phase="earlier", method=method)
        trainer.example_weights = natural_weights(self.data.train, resolved)
        for _ in reported(range(trainer.plan.steps), "First phase", self.observer):
            trainer.step()
        return cast(M, trainer.method)


class _Loop:
    def __init__(
        self,
        trainer: Trainer,
        selector: Selector,
        scored_on: EvaluationSet,
        observer: Observer,
        probes: Tensor | None,
    ) -> None:
        self.trainer, self.selector = trainer, selector
        self.scored_on, self.observer = scored_on, observer
        self.probes, model = probes, trainer.method.model()
        self.history = [Checkpoint(0, score(model, scored_on), probes=probe(model, probes))]
        self.unchecked_losses: list[Tensor] = []
        self.started = self.reported = time.perf_counter()

    def run(self, checkpoints: int) -> int | None:
        """Train to the end. Return the step at which it diverged, if it did."""
        trainer, plan = self.trainer, self.trainer.plan
        due = {-(-plan.steps * i // checkpoints) for i in range(1, checkpoints + 1)}
        due.add(plan.warmup_steps)
        self._report()
        for done in range(1, plan.steps + 1):
            loss, objective = trainer.step()
            self.unchecked_losses.append(loss)
            stopping = trainer.method.should_stop(done)
            if stopping or done == plan.steps:
                trainer.method.after_training()
            recording = stopping or done in due
            checking = recording or len(self.unchecked_losses) == STEPS_BETWEEN_CHECKS
            if checking and (diverged_at := self._first_bad_step()):
                return diverged_at
            if recording:
                self._record(objective)
            if recording or time.perf_counter() - self.reported > REPORT_SECONDS:
                self._report()
            if stopping:
                break
        return None

    def _first_bad_step(self) -> int | None:
        finite = torch.stack(self.unchecked_losses).isfinite().tolist()
        self.unchecked_losses.clear()
        if not all(finite):
            return self.trainer.steps_done - len(finite) + finite.index(False) + 1
        # The last update has met no loss yet.
        return None if self.trainer.has_finite_outputs() else self.trainer.steps_done

    def _record(self, objective: Objective) -> None:
        model = self.trainer.method.model()
        checkpoint = Checkpoint(
            self.trainer.steps_done,
            score(model, self.scored_on),
            tuple(objective.risks.tolist()),
            None if objective.penalty is None else objective.penalty.item(),
            probe(model, self.probes),
        )
        self.history.append(checkpoint)
        self.selector.offer(checkpoint, model)

    def _report(self) -> None:
        self.reported = time.perf_counter()
        plan, seconds = self.trainer.plan, self.reported - self.started
        done, history = self.trainer.steps_done, tuple(self.history)
        self.observer(Progress("Training", done, plan.steps, seconds, history, plan.penalty_starts))
