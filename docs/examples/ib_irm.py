from torch import Tensor

from irm_core import Method, Range, Setting
from irm_core.methods import Step


class IbIrm(Method):
    name = "ib-irm"
    title = "IB-IRM"
    summary = "IRMv1, plus an information bottleneck on the features."
    source = "Ahuja et al. 2021"

    bottleneck = Setting(
        1e-3, "Weight of the features' variance, within the penalty.", search=Range(1e-5, 1e-1)
    )

    def penalty(self, step: Step) -> Tensor:
        invariance = step.mean(lambda env: env.scale_gradients.mean() ** 2)
        if step.warming_up:
            return invariance
        variance = step.mean(lambda env: env.features.var(dim=0).mean())
        return invariance + self.bottleneck * variance
