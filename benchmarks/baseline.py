"""IRMv1 as it is usually written: dense inputs, a pass for each environment, a nested autograd
call for the penalty, and torch's default Adam. It shares only the data with the product."""

import itertools
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from irm_core.datasets.environments import Environment

# The settings published with IRMv1.
HIDDEN = 390
STEPS = 501
WARMUP_STEPS = 190
RATE = 4.9e-4
L2 = 1.1e-3
PENALTY_WEIGHT = 91_257.0


class Baseline:
    def __init__(
        self, environments: Sequence[Environment], hidden: int, batch_size: int | None
    ) -> None:
        layers = [nn.Linear(2 * 14 * 14, hidden), nn.Linear(hidden, hidden), nn.Linear(hidden, 1)]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.network = nn.Sequential(
            nn.Flatten(), layers[0], nn.ReLU(True), layers[1], nn.ReLU(True), layers[2]
        )
        self.optimiser = torch.optim.Adam(self.network.parameters(), lr=RATE)
        self.streams = [
            batches(env.inputs(env.all_indices()), env.labels[:, None].float(), batch_size)
            for env in environments
        ]
        self.steps_done = 0

    def step(self) -> None:
        risks, penalties = [], []
        for images, labels in map(next, self.streams):
            scale = torch.ones((), requires_grad=True)
            risk = functional.binary_cross_entropy_with_logits(self.network(images) * scale, labels)
            (slope,) = torch.autograd.grad(risk, scale, create_graph=True)
            risks.append(risk)
            penalties.append(slope**2)
        weight = 1.0 if self.steps_done < WARMUP_STEPS else PENALTY_WEIGHT
        size = sum(parameter.square().sum() for parameter in self.network.parameters())
        loss = torch.stack(risks).mean() + L2 * size + weight * torch.stack(penalties).mean()
        self.optimiser.zero_grad()
        (loss / weight).backward()
        self.optimiser.step()
        self.steps_done += 1


def batches(images: Tensor, labels: Tensor, size: int | None) -> Iterator[tuple[Tensor, Tensor]]:
    if size is None:
        yield from itertools.repeat((images, labels))
        return
    while True:
        for rows in torch.randperm(len(labels)).split(size):
            yield images[rows], labels[rows]
