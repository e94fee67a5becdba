"""Rebalance: find the shortcut with a weak model, then weight it away.

Not from the paper; it is a relative of JTT, EIIL and XRM. It never sees the spurious attribute,
and assumes that the shortcut is what a weak model learns first.
"""

from irm_core.common.lazy import Tensor
from irm_core.methods.base import EarlierPhase
from irm_core.methods.groups import (
    Probing,
    Weighted,
    balancing_weights,
    by_environment,
    labels_of,
    pooled_weights,
)
from irm_core.methods.needs import Need


class Rebalance(Weighted, Probing):
    name = "rebalance"
    title = "Rebalance"
    summary = "Lets a weak model find the shortcut, then weights the data so that it stops paying."
    colour = "#D9B300"
    needs = (Need.SHIFTED_VALIDATION,)

    def example_weights(self, train: EarlierPhase) -> list[Tensor]:
        weights = balancing_weights(self.probe_answers(train), labels_of(self.environments))
        split = pooled_weights if self.config.whole_split else by_environment
        return split(weights, self.environments)
