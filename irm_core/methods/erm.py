"""Empirical risk minimisation: the baseline."""

from irm_core.common.lazy import Tensor, torch
from irm_core.methods.base import OPTIMISER_SEARCH, EarlierPhase, Method
from irm_core.methods.groups import labels_of, pooled_weights


class Erm(Method):
    name = "erm"
    title = "ERM"
    summary = "Ordinary training: minimises the average loss, with whatever feature helps."
    colour = "#8A8F98"

    needs = ()

    penalised = False
    min_environments = 1
    cost = 0.9
    search = OPTIMISER_SEARCH

    def example_weights(self, train: EarlierPhase) -> list[Tensor] | None:
        """In a whole split each example counts once. Equal environments would balance it."""
        if not self.config.whole_split:
            return None
        ones = torch.ones_like(labels_of(self.environments), dtype=torch.float32)
        return pooled_weights(ones, self.environments)
