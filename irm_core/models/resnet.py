"""ResNet-18 trained end to end, from scratch or from ImageNet weights."""

from torch import Tensor
from torch.nn import functional

from irm_core.models.backbone import Backbone
from irm_core.models.kinds import FEATURE_WIDTH, NETWORKS, Architecture, pretrained_size
from irm_core.models.network import Body


class ResNet18(Body):
    width = FEATURE_WIDTH

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.sum_channels = architecture.sum_channels
        self.pretrained = NETWORKS[architecture.network].pretrained
        _, height, width = architecture.input_shape
        size = pretrained_size((height, width)) if self.pretrained else (height, width)
        self.backbone = Backbone(size, frozen_norm=self.pretrained)

    def forward(self, images: Tensor) -> Tensor:
        if self.sum_channels:
            images = images.sum(dim=1, keepdim=True).expand(-1, 3, -1, -1)
        elif images.shape[1] == 2:  # red and green, and no blue
            images = functional.pad(images, (0, 0, 0, 0, 0, 1))
        return self.backbone(images)

    def load_pretrained(self) -> None:
        if self.pretrained:
            self.backbone.load_pretrained()
