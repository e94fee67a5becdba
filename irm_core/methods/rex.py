"""V-REx: the risks of the environments should be equal."""

from irm_core.common.lazy import Tensor
from irm_core.methods.base import Method, Step


def risk_variance(step: Step, unbiased: bool) -> Tensor:
    variance = step.risks().var(correction=0)
    if not unbiased:
        return variance
    sampling_noise = step.mean(lambda outputs: outputs.losses.var() / len(outputs))
    return variance - (1 - 1 / len(step.environments)) * sampling_noise


class Rex(Method):
    name = "rex"
    title = "REx"
    summary = "Penalises the variance of the loss across environments."
    source = "Krueger et al. 2021"
    colour = "#009E73"

    squares_batch_mean = True

    def penalty(self, step: Step) -> Tensor:
        return risk_variance(step, self.unbiased)
