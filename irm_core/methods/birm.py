"""Bayesian IRM, in the form of its authors' code: IRMv1 at randomly scaled logits.

That code takes the risk at the last noisy multiplier. Here the risk has no noise.
"""

from __future__ import annotations

from collections.abc import Sequence

from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import Method, Step
from irm_core.methods.batch_rule import BatchRule
from irm_core.penalties import residuals, scale_gradients, squared_mean


class Birm(Method):
    name = "birm"
    title = "BIRM"
    summary = "IRMv1's penalty, averaged over random scalings of the last layer."
    source = "Lin et al. 2022"
    colour = "#8C6BD9"

    squares_batch_mean = True
    running_estimator = True
    batch_rule = BatchRule(larger={"steps": -0.5})
    cost = 1.15

    noise_sd = Setting(
        0.024,
        "Standard deviation of the multiplier; 0 gives IRMv1.",
        high=10,
        search=Range(0.01, 0.2),
    )
    draws = Setting(10, "Multipliers drawn for each environment and step.", low=1, high=100)

    def noise(self, index: int, sizes: Sequence[int], source: torch.Generator) -> Tensor:
        shape = (len(sizes), self.draws, 1, 1)
        return 1 + self.noise_sd * torch.randn(shape, generator=source, device=self.device)

    def penalty(self, step: Step) -> Tensor:
        def steady(means: Tensor) -> Tensor:
            """Only the batch's luck is averaged away, and not the spread of the draws."""
            if self.config.estimator != "running":
                return means
            return means - (centre := means.mean()) + step.steady(centre)

        terms = []
        for outputs, multipliers in zip(step.environments, step.noise, strict=True):
            errors = residuals(multipliers * outputs.logits, outputs.targets)  # draws×B×C
            slopes = scale_gradients(errors, outputs.logits)
            terms.append(squared_mean(slopes, self.unbiased, steady))
        return torch.stack(terms).mean()
