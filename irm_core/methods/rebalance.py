"""Rebalance: find the shortcut with a weak model, then weight it away.

Not from the paper; it is a relative of JTT, EIIL and XRM. It never sees the spurious attribute,
and assumes that the shortcut is what a weak model learns first.
"""

from irm_core.common.lazy import Tensor
from irm_core.methods import groups
from irm_core.methods.base import EarlierPhase
from irm_core.methods.needs import Need


class Rebalance(groups.Weighted, groups.Probing):
    name = "rebalance"
    title = "Rebalance"
    summary = "Lets a weak model find the shortcut, then weights the data so that it stops paying."
    colour = "#D9B300"
    needs = (Need.SHIFTED_VALIDATION,)

    def example_weights(self, train: EarlierPhase) -> list[Tensor]:
        labels = groups.labels_of(self.environments)
        weights = groups.balancing_weights(self.probe_answers(train), labels)
        split = groups.pooled_weights if self.config.whole_split else groups.by_environment
        return split(weights, self.environments)
