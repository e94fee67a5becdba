"""What stands before a stored network, so that it takes images as the user has them."""

from torch import Tensor, nn

from irm_core.models.backbone import at_size, feature_extractor
from irm_core.models.kinds import Size


class Resize(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    def forward(self, images: Tensor) -> Tensor:
        return at_size(images, self.size)


class FrozenFeatures(nn.Module):
    """ResNet-18's features, scaled as they were for training."""

    scaling: Tensor

    def __init__(self, size: Size, scaling: Tensor) -> None:
        super().__init__()
        self.extractor = feature_extractor(size)
        self.register_buffer("scaling", scaling)

    def forward(self, images: Tensor) -> Tensor:
        return (self.extractor(images) - self.scaling[0]) * self.scaling[1]
