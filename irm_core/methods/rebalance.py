"""Rebalance: find the shortcut with a weak model, then weight it away.

Not from the paper; it is a relative of JTT, EIIL and XRM. It never sees the spurious attribute,
and assumes that the shortcut is what a weak model learns first.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import OPTIMISER_SEARCH, Method, Objective, Step
from irm_core.methods.outputs import Outputs
from irm_core.methods.plan import Config

if TYPE_CHECKING:
    from irm_core.models.network import Network


PROBE_BATCH_SIZE = 128
PROBE_RATE = 2e-3


def balancing_weights(predictions: Tensor, labels: Tensor) -> Tensor:
    """The inverse size of each example's (prediction, label) group, scaled to a mean of 1."""
    groups = predictions * (labels.max() + 1) + labels
    weights = 1 / groups.bincount()[groups]
    return weights / weights.mean()


class Rebalance(Method):
    name = "rebalance"
    title = "Rebalance"
    summary = "Lets a weak model find the shortcut, then weights the data so that it stops paying."
    colour = "#D9B300"
    in_paper = False

    penalised = False
    min_environments = 1
    search = OPTIMISER_SEARCH

    probe_steps = Setting(200, "Steps that the weak model trains for.", low=1, high=100_000)
    probe_l2 = Setting(
        0.01, "The L2 weight that keeps that model weak.", high=10, search=Range(3e-3, 3e-2)
    )
    robustness = Setting(
        0.7,
        "Exponent q of the generalised cross-entropy, which discounts labels that look wrong; "
        "0 is the ordinary loss.",
        high=1,
        search=Range(0.1, 1, log=False),
    )

    def objective(self, step: Step) -> Objective:
        return Objective(step.risks(), risk=step.mean(self._robust_risk))

    def _robust_risk(self, outputs: Outputs) -> Tensor:
        if self.robustness == 0:
            return outputs.risk
        # (1 − pᵠ)/q, where p = exp(−loss) is the chance given to the label.
        return outputs.average(-(-self.robustness * outputs.losses).expm1() / self.robustness)

    def example_weights(self, train: Callable[[Config], Network]) -> list[Tensor]:
        from irm_core.batches.predicting import predict

        probe = train(
            self.config.with_values(
                method="erm",
                recipe="plain",
                settings={},
                batch_size=PROBE_BATCH_SIZE,
                steps=self.probe_steps,
                lr=PROBE_RATE,
                l2=self.probe_l2,
            )
        )
        weights = balancing_weights(
            torch.cat([predict(probe, environment) for environment in self.environments]),
            torch.cat([environment.labels for environment in self.environments]),
        )
        return list(weights.split([len(environment) for environment in self.environments]))
