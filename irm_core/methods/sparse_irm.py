"""SparseIRM: an invariance penalty on a network whose weights compete for a budget.

Each weight of the body and the head has a chance of being kept. The stored model keeps those above
one half, where the authors' code draws a mask at random.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import ParameterGroup, Parts, Step
from irm_core.methods.irmv1 import IrmV1
from irm_core.methods.outputs import Head
from irm_core.methods.rex import risk_variance

if TYPE_CHECKING:
    from irm_core.models.network import Network


# The budget shrinks between these shares of the run.
PRUNING_STARTS, PRUNING_ENDS = 0.28, 0.6
FINAL_TEMPERATURE = 0.03
BISECTION_ROUNDS = 20


def log_odds(chances: Tensor) -> Tensor:
    return (chances + 1e-20).log() - (1 - chances + 1e-20).log()


def within_budget(chances: Tensor, budget: float) -> Tensor:
    """The nearest point of [0, 1]ⁿ whose sum is at most the budget."""
    # Bisect for the shift on the device: an `if` on its values would wait for it.
    width = chances.max().clamp(min=0)
    too_small = torch.zeros_like(width)
    for _ in range(BISECTION_ROUNDS):
        width = width / 2
        trial = too_small + width
        too_small = torch.where((chances - trial).clamp_(0, 1).sum() > budget, trial, too_small)
    shift = torch.where(chances.clamp(0, 1).sum() > budget, too_small + width, 0.0)
    return (chances - shift).clamp_(0, 1)


class SparseIrm(IrmV1):
    name = "sparse-irm"
    title = "SparseIRM"
    summary = "Learns which weights to drop while it applies an invariance penalty."
    source = "Zhou et al. 2022"
    colour = "#7FB241"

    cost = 1.7

    kept = Setting(
        0.95,
        "Share of the weights that is kept.",
        low=0.01,
        high=1,
        search=Range(0.7, 0.99, log=False),
    )
    mask_rate = Setting(10.0, "The masks' learning rate, as a multiple of the weights'.", high=1e4)
    base_penalty = Setting(
        "rex", "The invariance penalty.", choices=("rex", "irmv1"), search=("rex", "irmv1")
    )

    def set_up(self) -> None:
        # Biases and batch norm's scales have one dimension, and are never masked.
        self.masked = {name: p for name, p in self.network.named_parameters() if p.dim() > 1}
        count = sum(weight.numel() for weight in self.masked.values())
        self.chances = self.network.head.weight.new_ones(count).requires_grad_()

    def parameter_groups(self) -> list[ParameterGroup]:
        masks = ParameterGroup([self.chances], self.mask_rate, is_weights=False)
        return [*super().parameter_groups(), masks]

    def turn(self, index: int) -> Sequence[int]:
        return (0, 1) if self._is_pruning(index) else (0,)

    def noise(self, index: int, sizes: Sequence[int], source: torch.Generator) -> Tensor | None:
        if not self._is_pruning(index):
            return None  # every chance is still 1, and so is every mask
        uniform = torch.rand(self.chances.shape, generator=source, device=self.device)
        return uniform.logit(eps=1e-7)

    def parts(self, index: int, noise: Tensor | None) -> Parts:
        if noise is None:
            return super().parts(index, noise)
        temperature = FINAL_TEMPERATURE + (1 - FINAL_TEMPERATURE) * (1 - index / self.plan.steps)
        weights = self._masked_weights(((log_odds(self.chances) + noise) / temperature).sigmoid())
        head = Head(weights.pop("head.weight"), self.network.head.bias)
        # Each layer is named once: torch would not restore one that a user's network uses twice.
        of_weight = {id(self.masked[name]): weight for name, weight in weights.items()}
        body = {
            name: of_weight[id(weight)]
            for prefix, layer in self.network.body.named_modules()
            for name, weight in layer.named_parameters(prefix, recurse=False)
            if id(weight) in of_weight
        }
        return partial(torch.func.functional_call, self.network.body, body, tie_weights=False), head

    def penalty(self, step: Step) -> Tensor:
        if self.base_penalty == "rex":
            return risk_variance(step, self.unbiased)
        return super().penalty(step)

    def commit(self, state: None, index: int) -> None:
        if self._is_pruning(index):
            self.chances.copy_(within_budget(self.chances, self.budget(index)))

    def budget(self, index: int) -> float:
        """The expected number of weights that may be kept at this step."""
        done = (index / self.plan.steps - PRUNING_STARTS) / (PRUNING_ENDS - PRUNING_STARTS)
        left = 1 - min(max(done, 0.0), 1.0)
        return (self.kept + (1 - self.kept) * left**3) * len(self.chances)

    def model(self) -> Network:
        pruned = copy.deepcopy(self.network)
        pruned.load_state_dict(self._masked_weights(self.chances > 0.5), strict=False)
        return pruned

    def _is_pruning(self, index: int) -> bool:
        return index >= PRUNING_STARTS * self.plan.steps

    def _masked_weights(self, mask: Tensor) -> dict[str, Tensor]:
        parts = mask.split([weight.numel() for weight in self.masked.values()])
        return {
            name: weight * part.view_as(weight)
            for (name, weight), part in zip(self.masked.items(), parts, strict=True)
        }
