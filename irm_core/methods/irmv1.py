"""IRMv1: no environment should gain from scaling the logits."""

from irm_core.common.lazy import Tensor
from irm_core.methods.base import Method, Step
from irm_core.penalties import squared_mean


class IrmV1(Method):
    name = "irmv1"
    title = "IRMv1"
    summary = "Penalises any environment that would gain from more or less confident answers."
    source = "Arjovsky et al. 2019"
    colour = "#2F86D6"

    squares_batch_mean = True
    running_estimator = True

    def penalty(self, step: Step) -> Tensor:
        terms = step.each(lambda own: squared_mean(own.scale_gradients, self.unbiased, step.steady))
        return terms.mean()
