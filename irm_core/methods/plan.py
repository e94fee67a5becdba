"""A run's length in steps, and what the learning rate and the penalty weight are at each."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self

from irm_core.common import InputError
from irm_core.common.settings import Setting, Value
from irm_core.datasets.base import Task
from irm_core.scores.checkpoint import MAX_STEPS


@dataclass(frozen=True, kw_only=True)
class Config(Task, Protocol):
    """The part of a config that methods and presets read. A RunConfig is one."""

    method: str
    preset: str
    recipe: str
    batch_size: int | Literal["full"] | None
    epochs: int | None
    steps: int | None
    schedule: str | None
    penalty_weight: float | None
    warmup: float | None
    estimator: str | None
    rescale_loss: bool | None
    loss_gain: float | None
    settings: Mapping[str, Value]

    def declared_settings(self) -> dict[str, Setting[Any]]: ...
    def resolve(self) -> Self: ...
    def to_dict(self) -> dict[str, Any]: ...
    def with_values(self, **changes: Any) -> Self: ...


@dataclass(frozen=True)
class Plan:
    config: Config
    steps: int
    steps_per_epoch: int
    batch_size: int
    """Examples a step from the largest environment."""

    @classmethod
    def of(cls, config: Config, largest_environment: int) -> Plan:
        """For a resolved config. An epoch is one pass over the largest environment."""
        batch_size = largest_environment
        if isinstance(config.batch_size, int):
            batch_size = min(config.batch_size, largest_environment)
        steps_per_epoch = largest_environment // batch_size
        steps = config.steps or (config.epochs or 0) * steps_per_epoch
        if steps > MAX_STEPS:
            raise InputError(
                f"{config.epochs:,} epochs at batch size {batch_size:,} are {steps:,} steps; "
                f"the limit is {MAX_STEPS:,}. Use fewer epochs or a larger batch size."
            )
        return cls(config, steps, steps_per_epoch, batch_size)

    @property
    def epochs(self) -> float:
        return self.steps / self.steps_per_epoch

    @property
    def warmup_steps(self) -> int:
        return round((self.config.warmup or 0) * self.steps)

    @property
    def penalty_starts(self) -> int | None:
        return None if self.config.penalty_weight is None else self.warmup_steps

    def penalty_weight(self, step: int) -> float:
        weight = self.config.penalty_weight or 0.0
        return min(weight, 1.0) if step < self.warmup_steps else weight

    def loss_scale(self, step: int) -> float:
        """Dividing the whole loss by a large weight keeps the gradient at a workable size."""
        if step < self.warmup_steps:
            return 1.0
        divisor = max(self.penalty_weight(step), 1.0) if self.config.rescale_loss else 1.0
        return (self.config.loss_gain or 1.0) / divisor

    def decay(self, step: int) -> float:
        """The share of the learning rate that is left at this step."""
        if self.config.schedule == "constant" or step < self.warmup_steps:
            return 1.0
        share = (step - self.warmup_steps) / (self.steps - self.warmup_steps)
        return (1 + math.cos(math.pi * share)) / 2
