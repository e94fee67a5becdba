"""One training step, for any method and recipe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from irm_core import datasets, methods
from irm_core.batches.batching import Batch, batches
from irm_core.common.randomness import generator
from irm_core.config import RunConfig, readiness
from irm_core.datasets.environments import Data
from irm_core.methods import recipes
from irm_core.methods.adam import Adam
from irm_core.methods.base import Objective, Step
from irm_core.methods.outputs import Outputs
from irm_core.methods.plan import Plan
from irm_core.models import building
from irm_core.models.kinds import Architecture
from irm_core.penalties import Running, as_it_is


class Trainer:
    """A network, its method and their optimisers, for a resolved config."""

    def __init__(
        self,
        config: RunConfig,
        data: Data,
        device: torch.device,
        *,
        phase: str = "main",
        method: type[methods.Method] | None = None,
    ) -> None:
        self.config, self.device = config, device
        self.steps_done = 0
        self.plan = Plan.of(config, max(map(len, data.train)))
        method = method or methods.get(config.method)
        # Again, since unreadable files may have left fewer examples than were counted.
        readiness.check_environments(method, config, [len(own) for own in data.train])

        self.architecture = method.architecture(plain_shape(config, data), config, len(data.train))
        network = building.build(self.architecture, generator(config.seed, f"{phase}/weights"))
        self.method = method(self.plan, network.to(device), data.train)
        self.recipe = recipes.get(config.recipe)(self.plan)
        # Adam's kernel adds the L2 term at no cost, but a recipe must see it in the gradients.
        self._is_plain = type(self.recipe) is recipes.Recipe
        self.groups = self.method.parameter_groups()
        if not all(group.parameters for group in self.groups):
            raise readiness.without_weights(config)  # a user's network shows it only now
        self._optimisers = [Adam(group.parameters) for group in self.groups]
        is_running = config.estimator == "running"
        self._running = Running(float(config.settings.get("memory", 0))) if is_running else None
        self._noise_source = generator(config.seed, f"{phase}/noise", device)
        self._draw_batches = partial(
            batches,
            data.train,
            self.plan.batch_size,
            generator(config.seed, f"{phase}/batches"),
            network=network,
        )
        self._batches: Iterator[Batch] | None = None
        self.example_weights: Sequence[Tensor] | None = None

    def step(self) -> tuple[Tensor, Objective]:
        """Advance by one step; return its loss and objective. Nothing here waits for the device."""
        index = self.steps_done
        if self._batches is None:
            self._batches = self._draw_batches(weights=self.example_weights)
        if self.config.reset_optimiser and index == self.plan.warmup_steps:
            for optimiser in self._optimisers:
                optimiser.reset()

        moving = [(self.groups[i], self._optimisers[i]) for i in self.method.turn(index)]
        moving.sort(key=lambda pair: not pair[0].is_weights)
        weights = [p for group, _ in moving if group.is_weights for p in group.parameters]
        others = [p for group, _ in moving if not group.is_weights for p in group.parameters]
        batch = next(self._batches)
        noise = self.method.noise(index, batch.sizes, self._noise_source)
        before = self._running and self._running.copy()
        loss, objective, gradients = self._differentiate(
            batch, noise, weights, others, self._running
        )

        def recompute() -> list[Tensor]:
            with torch.enable_grad(), _buffers_kept(self.method.network):
                running = before and before.copy()  # the averages advance once a step
                return self._differentiate(batch, noise, weights, others, running)[2]

        rate = (self.config.lr or 0.0) * self.plan.decay(index) * self.recipe.rate_factor(index)
        with torch.no_grad():
            remaining = iter(self.recipe.gradients(weights, gradients, recompute))
            for group, optimiser in moving:
                own = [next(remaining) for _ in group.parameters]
                if group.is_weights:
                    optimiser.shrink = self._shrink() if self._is_plain else 0.0
                    self.recipe.update(optimiser, own, rate * group.rate_factor)
                else:
                    optimiser.step(own, rate * group.rate_factor)
            self.method.commit(objective.state, index)
        self.steps_done += 1
        return loss.detach(), objective

    @torch.no_grad()
    def has_finite_outputs(self) -> bool:
        model, environment = self.method.model(), self.method.environments[0]
        with _buffers_kept(model):
            return bool(model(environment.inputs(environment.all_indices()[:8])).isfinite().all())

    def _differentiate(
        self,
        batch: Batch,
        noise: Any,
        weights: list[Tensor],
        others: list[Tensor],
        running: Running | None,
    ) -> tuple[Tensor, Objective, list[Tensor]]:
        index = self.steps_done
        body, head = self.method.parts(index, noise)
        passed = batch.through(self._at_precision(body), head.__call__)
        outputs = list(map(Outputs, *passed, batch.labels, batch.weights, batch.indices))
        warming_up = index < self.plan.warmup_steps
        steady = running.in_turn() if running else as_it_is
        objective = self.method.objective(Step(outputs, head, index, warming_up, noise, steady))

        loss = objective.risks.mean() if objective.risk is None else objective.risk
        if objective.penalty is not None:
            loss = loss.add(objective.penalty, alpha=self.plan.penalty_weight(index))
        scale = self.plan.loss_scale(index)
        scaled = loss if scale == 1 else loss * scale
        gradients = torch.autograd.grad(scaled, weights + others, materialize_grads=True)
        own = gradients[: len(weights)]
        if weights and not self._is_plain:
            with torch.no_grad():
                own = torch._foreach_add(own, weights, alpha=self._shrink())
        return loss, objective, [*own, *gradients[len(weights) :]]

    def _shrink(self) -> float:
        """Times the weights, this is the L2 term's gradient, so that term needs no graph."""
        return 2 * (self.config.l2 or 0.0) * self.plan.loss_scale(self.steps_done)

    def _at_precision(self, body: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
        """Only the body is reduced: penalties are small differences, and need float32."""
        if self.config.precision == "float32":
            return body

        def reduced(inputs: Tensor) -> Tensor:
            with torch.autocast(self.device.type, torch.bfloat16):
                return body(inputs).float()

        return reduced


def plain_shape(config: RunConfig, data: Data) -> Architecture:
    network = datasets.get(config.dataset).network_of(config).name
    shape = Architecture(network, data.input_shape, data.classes, config.hidden or 0)
    if config.backbone and data.scaling is not None:
        return replace(shape, backbone=config.backbone, features=data.scaling.shape[1])
    return shape


@contextmanager
def _buffers_kept(network: nn.Module) -> Iterator[None]:
    """Batch norm's running statistics advance once a step, however many passes it takes."""
    saved = [buffer.clone() for buffer in network.buffers()]
    yield
    for buffer, original in zip(network.buffers(), saved, strict=True):
        buffer.copy_(original)
