"""Reweight: ERM in which every (label, attribute) cell counts equally."""

from irm_core.common.lazy import Tensor
from irm_core.methods import groups
from irm_core.methods.base import EarlierPhase
from irm_core.methods.needs import Need


class Reweight(groups.Weighted):
    name = "reweight"
    title = "Reweight"
    summary = "Is told each example's attribute, and weights the data so that it stops paying."
    source = "Idrissi et al. 2022"
    colour = "#7F5A3C"
    needs = (Need.TRAINING_ATTRIBUTES, Need.VALIDATION_ATTRIBUTES)

    def example_weights(self, train: EarlierPhase) -> list[Tensor]:
        attributes = groups.attributes_of(self.environments, self.config)
        weights = groups.balancing_weights(attributes, groups.labels_of(self.environments))
        return groups.pooled_weights(weights, self.environments)
