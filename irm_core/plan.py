"""A run's length in steps, and what the learning rate and the penalty weight are at each."""

from __future__ import annotations

import math
from dataclasses import dataclass

from irm_core.config import MAX_STEPS, RunConfig
from irm_core.errors import InputError


@dataclass(frozen=True)
class Plan:
    config: RunConfig
    steps: int
    steps_per_epoch: int
    batch_size: int
    """Examples a step from the largest environment."""

    @classmethod
    def of(cls, config: RunConfig, largest_environment: int) -> Plan:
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
