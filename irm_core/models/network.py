"""A network is a body that makes features, and a linear head."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Architecture:
    """All that is needed to rebuild a network, without its dataset or its method."""

    network: str
    input_shape: tuple[int, ...]
    classes: int
    hidden: int
    sum_channels: bool = False
    members: int = 1
    """Bodies side by side, with their features joined."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"input_shape": list(self.input_shape)}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Architecture:
        return cls(**{**values, "input_shape": tuple(values["input_shape"])})


class Body(nn.Module):
    width: int


class SideBySide(Body):
    def __init__(self, members: Sequence[Body]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.width = sum(member.width for member in members)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([member(inputs) for member in self.members], dim=1)


class Network(nn.Module):
    """Two classes have one logit, positive for label 1. More have a logit each."""

    def __init__(self, body: Body, architecture: Architecture) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Linear(body.width, 1 if architecture.classes == 2 else architecture.classes)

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
