"""The two-layer perceptron of the Colored-MNIST literature."""

from torch import Tensor, nn

from irm_core.models.kinds import Architecture
from irm_core.models.network import Body


class Mlp(Body):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = architecture.hidden
        self.sum_channels = architecture.sum_channels
        channels = architecture.input_shape[0] if self.sum_channels else 1
        self.first = nn.Linear(architecture.inputs // channels, self.width)
        self.second = nn.Linear(self.width, self.width)

    def forward(self, inputs: Tensor) -> Tensor:
        flat = (inputs.sum(dim=1) if self.sum_channels else inputs).flatten(1)
        return self.second(self.first(flat).relu_()).relu_()
