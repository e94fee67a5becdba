"""What stands before a stored network, so that it takes inputs as the user has them."""

from torch import Tensor, nn

from irm_core.models import backbones
from irm_core.models.extractors import HubExtractor
from irm_core.models.kinds import Size
from irm_core.models.resnet import at_size, feature_extractor


class Resize(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    def forward(self, images: Tensor) -> Tensor:
        return at_size(images, self.size)


class Scale(nn.Module):
    scaling: Tensor

    def __init__(self, scaling: Tensor) -> None:
        super().__init__()
        self.register_buffer("scaling", scaling)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.scaling[0]) * self.scaling[1]


class FrozenFeatures(nn.Sequential):
    """A backbone's features, scaled as they were for training."""

    def __init__(self, size: Size, scaling: Tensor, backbone: str | None = None) -> None:
        layers: list[nn.Module]
        if not (hub := backbones.on_hub(backbone)):
            layers = [Resize(size), feature_extractor(size)]
        elif size[0] == size[1]:
            layers = [HubExtractor(hub)]
        else:  # as in Pictures.original
            layers = [Resize((max(size), max(size))), HubExtractor(hub)]
        super().__init__(*layers, Scale(scaling))
