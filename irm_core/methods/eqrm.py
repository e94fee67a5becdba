"""EQRM: minimise a high quantile of the risk over environments.

For a quantile α near 1, that of a Gaussian kernel density over the risks is taken as their mean
plus λ times the kernel's bandwidth, with λ = √(−2·ln(1 − α)). That λ is the penalty weight.
"""

from typing import ClassVar

from irm_core.common.lazy import Tensor
from irm_core.common.settings import Range
from irm_core.methods.base import Method, Step


class Eqrm(Method):
    name = "eqrm"
    title = "EQRM"
    summary = "Minimises the loss that all but the most unlucky environments would stay under."
    source = "Eastwood et al. 2022"
    colour = "#3D3D8F"
    in_paper = False

    scales_with_betas = False  # that rule is for penalties that square a difference
    # The weight is that of ln(1 − α) = −1,000. This penalty's gradient does not fade as the risks
    # meet, so the steps must be small: the authors lower the rate, and here the gain does that.
    defaults: ClassVar = {"penalty_weight": 44.7, "loss_gain": 0.1}
    search: ClassVar = {
        "lr": Range(1.5e-3, 4e-3),
        "l2": Range(3e-4, 1e-3),
        "penalty_weight": Range(40, 300),
        "loss_gain": Range(0.02, 0.2),
        "warmup": Range(0.4, 0.7, log=False),
    }

    def penalty(self, step: Step) -> Tensor:
        risks = step.risks()
        if step.warming_up:
            return risks.new_zeros(())
        # Unlike that of a square root, the gradient of `std` is 0 where all risks are equal.
        return 1.06 * risks.std() * len(risks) ** -0.2
