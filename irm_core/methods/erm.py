"""Empirical risk minimisation: the baseline."""

from typing import ClassVar

from irm_core.common.lazy import Tensor
from irm_core.methods.base import OPTIMISER_SEARCH, EarlierPhase, Method
from irm_core.methods.groups import natural_weights


class Erm(Method):
    name = "erm"
    title = "ERM"
    summary = "Ordinary training: minimises the average loss, with whatever feature helps."
    colour = "#8A8F98"

    needs: ClassVar[tuple[str, ...] | None] = ()

    penalised = False
    min_environments = 1
    cost = 0.9
    search = OPTIMISER_SEARCH

    def example_weights(self, train: EarlierPhase) -> list[Tensor] | None:
        return natural_weights(self.environments, self.config)
