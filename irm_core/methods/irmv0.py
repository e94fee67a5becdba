"""IRMv0: the real head should be stationary in every environment."""

from irm_core.common.lazy import Tensor
from irm_core.methods.base import HEAD_PENALTY_SEARCH, Method, Step


class IrmV0(Method):
    name = "irmv0"
    title = "IRMv0"
    summary = "Penalises any environment that would gain from changing the last layer."
    source = "Zhang et al. 2023"
    colour = "#56C4E9"

    squares_batch_mean = True
    running_estimator = True
    cost = 1.2
    search = HEAD_PENALTY_SEARCH

    def penalty(self, step: Step) -> Tensor:
        return step.mean(lambda outputs: outputs.squared_head_gradient(self.unbiased, step.steady))
