"""A network is a body that makes features, and a linear head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from irm_core.models.kinds import Architecture


class Body(nn.Module):
    width: int


class Inputs(Body):
    """With this as its body, a network is linear."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = architecture.inputs

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.flatten(1)


class SideBySide(Body):
    def __init__(self, members: Sequence[Body]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.width = sum(member.width for member in members)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([member(inputs) for member in self.members], dim=1)


class Network(nn.Module):
    def __init__(self, body: Body, architecture: Architecture) -> None:
        super().__init__()
        self.body, self.architecture = body, architecture
        self.head = nn.Linear(body.width, architecture.logits)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.body(images))


def initialise(network: nn.Module, source: torch.Generator) -> None:
    """Replace the first weights, which torch drew from its global generator."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            nn.init.xavier_uniform_(layer.weight, generator=source)
            nn.init.zeros_(layer.bias)
        elif isinstance(layer, nn.Conv2d):  # none has a bias: a norm follows each
            nn.init.kaiming_normal_(layer.weight, mode="fan_out", generator=source)
