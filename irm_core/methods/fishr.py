"""Fishr: the variance of the head's per-example gradients should match across environments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import HEAD_PENALTY_SEARCH, Method, Objective, Step
from irm_core.methods.outputs import Outputs
from irm_core.methods.plan import Config
from irm_core.penalties import gradient_variance, variance_mismatch


class Fishr(Method):
    name = "fishr"
    title = "Fishr"
    summary = "Penalises differences between environments in how much the gradients vary."
    source = "Rame et al. 2022"
    colour = "#D670AD"

    squares_batch_mean = True
    running_estimator = True
    cost = 1.4
    # Stronger than this, it collapses: constant features have no gradient variance to match.
    search: ClassVar = {
        **HEAD_PENALTY_SEARCH,
        "penalty_weight": Range(5e2, 1e4),
    }

    memory = Setting(0.0, "Decay of a moving average of the variances; 0 keeps none.", high=0.999)

    @classmethod
    def revision_with(cls, config: Config) -> int | str:
        has_memory = config.settings.get("memory") and config.estimator != "running"
        return 2 if has_memory and cls.revision == 1 else cls.revision

    @classmethod
    def min_batch_size(cls, config: Config) -> int:
        return 4 if config.estimator == "unbiased" else 2

    def noise(self, index: int, sizes: Sequence[int], source: torch.Generator) -> list[Tensor]:
        """A random order for each batch, to halve it by."""
        if not self.unbiased:
            return []
        return [torch.randperm(size, generator=source, device=self.device) for size in sizes]

    def objective(self, step: Step) -> Objective:
        variances = self._variances(step)  # environments × (1, or 2 halves) × C × (d+1)
        if self.config.estimator == "running":
            return Objective(step.risks(), variance_mismatch(step.steady(variances)))
        average = (1 - self.memory) * variances
        if self.state is not None:
            average = average + self.memory * self.state
        corrected = average / (1 - self.memory ** (step.index + 1))
        if self.memory:  # the gradient is this batch's in full, so λ keeps its meaning
            corrected = corrected.detach() + (variances - variances.detach())
        return Objective(step.risks(), variance_mismatch(corrected), state=average.detach())

    def _variances(self, step: Step) -> Tensor:
        if self.unbiased:
            return torch.stack(list(map(_variances_of_halves, step.environments, step.noise)))
        whole = [gradient_variance(env.residuals, env.features) for env in step.environments]
        return torch.stack(whole)[:, None]


def _variances_of_halves(outputs: Outputs, order: Tensor) -> Tensor:
    return torch.stack(
        [
            gradient_variance(outputs.residuals[rows], outputs.features[rows])
            * (len(rows) / (len(rows) - 1))
            for rows in order.tensor_split(2)
        ]
    )
