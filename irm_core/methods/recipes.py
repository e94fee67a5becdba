"""Recipes for large batches. Each changes one part of an Adam step, and works with every method."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from irm_core.common.lazy import Tensor, torch
from irm_core.common.registry import Registry
from irm_core.common.settings import Range, Setting
from irm_core.methods.plan import Plan

if TYPE_CHECKING:
    from irm_core.methods.adam import Adam


class Recipe:
    name: ClassVar[str] = "plain"
    title: ClassVar[str] = "Plain"
    summary: ClassVar[str] = "Adam, with nothing added."
    passes: ClassVar[int] = 1
    tried: ClassVar[tuple[Mapping[str, float], ...]] = ()
    """The values of its main setting among which the full-batch preset chooses."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.config = plan.config

    def rate_factor(self, step: int) -> float:
        return 1.0

    def gradients(
        self,
        weights: Sequence[Tensor],
        gradients: list[Tensor],
        recompute: Callable[[], list[Tensor]],
    ) -> list[Tensor]:
        """The gradients to descend. The first belong to `weights`, any others to the method."""
        return gradients

    def update(self, adam: Adam, gradients: Sequence[Tensor], rate: float) -> None:
        adam.step(gradients, rate)


class LargeBatchRate(Recipe):
    """Goyal et al. 2017, on Adam instead of momentum SGD."""

    name = "lsgd"
    title = "LSGD"
    summary = "Ramps the learning rate up to a multiple of itself."
    tried = tuple({"rate_multiple": value} for value in (1.25, 2.0, 4.0))

    rate_multiple = Setting(
        2.0,
        "The multiple of the learning rate that is reached.",
        low=1,
        high=1e3,
        search=Range(1, 8),
    )
    ramp = Setting(0.1, "Share of the run that the ramp takes, within the warm-up.", high=1)

    def rate_factor(self, step: int) -> float:
        ramp_steps = min(self.ramp * self.plan.steps, self.plan.warmup_steps or self.plan.steps)
        reached = min(1.0, step / ramp_steps) if ramp_steps else 1.0
        return 1 + (self.rate_multiple - 1) * reached


class LayerwiseRate(Recipe):
    """LAMB, You et al. 2020."""

    name = "lalr"
    title = "LALR"
    summary = "Moves each layer by a fixed share of its own size, in Adam's direction."
    tried = tuple({"trust": value} for value in (1.0, 3.0, 9.0))

    trust = Setting(
        3.0,
        "A layer moves by trust × learning rate of its size.",
        low=1e-6,
        high=1e3,
        search=Range(0.5, 10),
    )
    MAX_SIZE = 10.0

    def update(self, adam: Adam, gradients: Sequence[Tensor], rate: float) -> None:
        for weight, direction in zip(adam.parameters, adam.directions(gradients), strict=True):
            size, length = weight.norm().clamp(max=self.MAX_SIZE), direction.norm()
            # Biases start at zero, and would never move with a ratio of zero.
            ratio = torch.where((size > 0) & (length > 0), size / length, 1.0)
            weight.addcmul_(direction, ratio, value=-rate * self.trust)


class SharpnessAware(Recipe):
    """Foret et al. 2021."""

    name = "sam"
    title = "SAM"
    summary = "Takes the gradient at the worst point nearby, at twice the cost."
    passes = 2
    tried = tuple({"radius": value} for value in (0.0005, 0.002, 0.008))

    radius = Setting(
        0.002, "How far the worst point may be (ρ).", high=10, search=Range(1e-3, 5e-2)
    )

    def gradients(
        self,
        weights: Sequence[Tensor],
        gradients: list[Tensor],
        recompute: Callable[[], list[Tensor]],
    ) -> list[Tensor]:
        ascent = gradients[: len(weights)]
        length = torch.stack([gradient.norm() for gradient in ascent]).norm()
        saved = [weight.clone() for weight in weights]
        for weight, gradient in zip(weights, ascent, strict=True):
            weight.addcdiv_(gradient, length + 1e-12, value=self.radius)
        gradients = recompute()
        for weight, original in zip(weights, saved, strict=True):
            weight.copy_(original)
        return gradients


RECIPES = Registry("recipe", Recipe, LargeBatchRate, LayerwiseRate, SharpnessAware)
get = RECIPES.named
