"""A network's outputs for one environment's batch, and the gradients that have a closed form.

B is the batch size, d the number of features and C the number of logits. Everything here stays in
the graph, so one ordinary backward pass differentiates a gradient penalty.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from irm_core import penalties
from irm_core.common.lazy import Tensor, torch
from irm_core.penalties import Steady, as_it_is


class Head(NamedTuple):
    weight: Tensor  # C×d
    bias: Tensor  # C

    def __call__(self, features: Tensor) -> Tensor:
        return torch.nn.functional.linear(features, self.weight, self.bias)

    def joined(self) -> Tensor:
        """C×(d+1), with the bias last: the shape of the head's gradient."""
        return torch.cat([self.weight, self.bias[:, None]], dim=1)

    @classmethod
    def from_joined(cls, joined: Tensor) -> Head:
        return cls(joined[:, :-1], joined[:, -1])

    def copy_to(self, layer: torch.nn.Linear) -> None:
        layer.weight.copy_(self.weight)
        layer.bias.copy_(self.bias)


@dataclass
class Outputs:
    feature_pieces: list[Tensor]
    logits: Tensor  # B×C
    labels: Tensor  # B
    weights: Tensor | None = None  # B
    indices: Any = None
    """B: each example's place in its training environment."""

    def __len__(self) -> int:
        return self.labels.shape[-1]

    @classmethod
    def stacked(cls, environments: Sequence[Outputs]) -> Outputs:
        """Batches of one size as one, with a leading dimension and without their features."""
        logits = torch.stack([each.logits for each in environments])
        labels = torch.stack([each.labels for each in environments])
        weights = [each.weights for each in environments if each.weights is not None]
        return cls([], logits, labels, torch.stack(weights) if weights else None)

    @cached_property
    def features(self) -> Tensor:
        """B×d. Joined only on request, since most methods need just the logits."""
        pieces = self.feature_pieces
        return pieces[0] if len(pieces) == 1 else torch.cat(pieces)

    def through(self, head: Head) -> Outputs:
        """The same features under another head."""
        return replace(self, feature_pieces=[self.features], logits=head(self.features))

    @cached_property
    def targets(self) -> Tensor:
        """B×C: the label itself for one logit, else one-hot."""
        return penalties.targets_of(self.labels, self.logits)

    @cached_property
    def losses(self) -> Tensor:
        """B: the cross-entropy of each example."""
        if self.logits.shape[-1] == 1:
            return torch.nn.functional.softplus(self._wrong_logits)
        return penalties.losses(self.logits, self.targets)

    @cached_property
    def _wrong_logits(self) -> Tensor:
        """B: the log-odds m of the wrong one of two classes. The loss is log(1 + exp m)."""
        signs = _signs(self.logits.dtype, self.logits.device)[self.labels]
        return self.logits.squeeze(-1) * signs

    @cached_property
    def risk(self) -> Tensor:
        return self.average(self.losses)

    def average(self, values: Tensor) -> Tensor:
        """The mean of a value for each example, weighted if the method weights examples."""
        return (values if self.weights is None else values * self.weights).mean(dim=-1)

    @cached_property
    def residuals(self) -> Tensor:
        """B×C: the derivative of each example's loss by its logits."""
        return penalties.residuals(self.logits, self.targets)

    @cached_property
    def scale_gradients(self) -> Tensor:
        """B: the derivative of each example's loss by a multiplier on its logits, at 1."""
        if self.logits.shape[-1] == 1:
            return torch.nn.functional.silu(self._wrong_logits)  # m · sigmoid(m)
        return penalties.scale_gradients(self.residuals, self.logits)

    @cached_property
    def head_gradient(self) -> Tensor:
        """C×(d+1): the gradient of the risk by the head."""
        return penalties.mean_outer_product(self.residuals, self.features)

    def squared_head_gradient(self, unbiased: bool, steady: Steady = as_it_is) -> Tensor:
        """Its squared norm."""
        gradient = steady(self.head_gradient)
        return penalties.squared_gradient(gradient, self.residuals, self.features, unbiased)


@cache
def _signs(dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.tensor([1, -1], dtype=dtype, device=device)
