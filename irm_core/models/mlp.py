"""The two-layer perceptron of the Colored-MNIST literature."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from irm_core.datasets.environments import OneChannel, Piece
from irm_core.models.network import Architecture, Body
from irm_core.networks import FEATURE_WIDTH, NETWORKS


class Mlp(Body):
    takes_pieces = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = architecture.hidden
        self.sum_channels = architecture.sum_channels
        shape = architecture.input_shape[1:] if self.sum_channels else architecture.input_shape
        frozen = NETWORKS[architecture.network].frozen
        self.first = nn.Linear(FEATURE_WIDTH if frozen else math.prod(shape), self.width)
        self.second = nn.Linear(self.width, self.width)

    def forward(self, inputs: Piece) -> Tensor:
        return self.second(self._first_layer(inputs).relu_()).relu_()

    def _first_layer(self, inputs: Piece) -> Tensor:
        if not isinstance(inputs, OneChannel):
            return self.first((inputs.sum(dim=1) if self.sum_channels else inputs).flatten(1))
        size = inputs.pixels.shape[1]
        weight = self.first.weight.narrow(
            1, 0 if self.sum_channels else inputs.channel * size, size
        )
        if inputs.sparse and not torch.is_autocast_enabled("cpu"):
            return inputs.sparse.linear(weight, self.first.bias)
        return functional.linear(inputs.pixels, weight, self.first.bias)
