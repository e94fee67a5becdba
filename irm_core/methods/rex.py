"""V-REx: the risks of the environments should be equal."""

from irm_core import penalties
from irm_core.common.lazy import Tensor
from irm_core.methods.base import Method, Step
from irm_core.methods.batch_rule import BatchRule


def risk_variance(step: Step, unbiased: bool) -> Tensor:
    losses = [outputs.losses for outputs in step.environments] if unbiased else []
    return penalties.risk_variance(step.steady(step.risks()), losses)


class Rex(Method):
    name = "rex"
    title = "REx"
    summary = "Penalises the variance of the loss across environments."
    source = "Krueger et al. 2021"
    colour = "#009E73"

    squares_batch_mean = True
    running_estimator = True
    # A large batch passes over the data so often that risks can be evened out by memorising.
    batch_rule = BatchRule(larger={"l2": 0.45, "penalty_weight": 0.25, "loss_gain": 0.25})

    def penalty(self, step: Step) -> Tensor:
        return risk_variance(step, self.unbiased)
