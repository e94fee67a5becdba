"""Estimates of a squared mean from a batch, plain or unbiased, for use in a method."""

from irm_core.common.lazy import Tensor
from irm_core.methods.outputs import Outputs
from irm_core.penalties import squared_gradient, squared_mean

__all__ = ["squared_head_gradient", "squared_mean"]


def squared_head_gradient(outputs: Outputs, unbiased: bool) -> Tensor:
    """The squared norm of the risk's gradient by the head."""
    return squared_gradient(outputs.head_gradient, outputs.residuals, outputs.features, unbiased)
