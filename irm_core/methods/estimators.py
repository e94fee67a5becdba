"""Estimates of a squared mean from a batch.

Squaring the batch mean ("plain") adds variance / B on average. The unbiased estimate averages the
products of all pairs of different examples, which equals the product of two half-batch means
averaged over every split. It can be negative.
"""

from irm_core.common.lazy import Tensor
from irm_core.methods.outputs import Outputs


def squared_mean(values: Tensor, unbiased: bool) -> Tensor:
    """Of the last dimension."""
    mean = values.mean(dim=-1)
    plain = mean * mean
    return plain - values.var(dim=-1) / values.shape[-1] if unbiased else plain


def squared_head_gradient(outputs: Outputs, unbiased: bool) -> Tensor:
    """The squared norm of the risk's gradient by the head."""
    plain = outputs.head_gradient.square().sum()
    if not unbiased:
        return plain
    own = outputs.residuals.square().sum(dim=1) * (outputs.features.square().sum(dim=1) + 1)
    return (len(outputs) * plain - own.mean()) / (len(outputs) - 1)
