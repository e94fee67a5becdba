"""A small convolutional network. Group norm keeps each example's output free of its batch."""

from torch import Tensor, nn

from irm_core.models.kinds import Architecture
from irm_core.models.network import Body

FIRST_CHANNELS, MOST_CHANNELS = 16, 64
FINAL_SIDE = 4
NORM_GROUPS = 4


class ConvNet(Body):
    """Halves the image until it is a few pixels wide, and ends with one hidden layer."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width, self.sum_channels = architecture.hidden, architecture.sum_channels
        colours, height, width = architecture.input_shape
        channels = FIRST_CHANNELS
        layers = _block(1 if self.sum_channels else colours, channels, stride=1)
        while max(height, width) > FINAL_SIDE:
            wider = min(2 * channels, MOST_CHANNELS)
            layers += _block(channels, wider, stride=2)
            channels, height, width = wider, (height + 1) // 2, (width + 1) // 2
        hidden = nn.Linear(channels * height * width, self.width)
        self.layers = nn.Sequential(*layers, nn.Flatten(), hidden, nn.ReLU())

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images.sum(dim=1, keepdim=True) if self.sum_channels else images)


def _block(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [convolution, nn.GroupNorm(NORM_GROUPS, outputs), nn.ReLU(inplace=True)]
