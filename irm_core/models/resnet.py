"""torchvision's ResNet-18 without its classifier. It gives frozen features, or is trained."""

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from irm_core.common import InputError
from irm_core.common.paths import data_folder
from irm_core.models import backbones
from irm_core.models.kinds import FEATURE_WIDTH, NETWORKS, Architecture, Size, pretrained_size
from irm_core.models.network import Body

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def at_size(images: Tensor, size: Size) -> Tensor:
    if images.shape[-2:] == size:
        return images
    return functional.interpolate(images, size, mode="bilinear", antialias=True)


class Backbone(nn.Module):
    """RGB images in [0, 1] go in, 512 features come out."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: Size, *, frozen_norm: bool = False) -> None:
        # Importing torchvision takes seconds, which a run on cached features can save.
        from torchvision.models import resnet18
        from torchvision.ops import FrozenBatchNorm2d

        super().__init__()
        self.size = size
        self.resnet = resnet18(norm_layer=FrozenBatchNorm2d if frozen_norm else None)
        self.resnet.fc = nn.Identity()
        for name, values in (("mean", IMAGENET_MEAN), ("deviation", IMAGENET_DEVIATION)):
            self.register_buffer(name, torch.tensor(values)[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.resnet((at_size(images, self.size) - self.mean) / self.deviation)

    def load_pretrained(self) -> None:
        backbones.weights_hash(None)  # says how to get the weights, if they are missing
        path = data_folder() / backbones.RESNET_FILE
        try:
            weights = safetensors.torch.load_file(path)
            self.resnet.load_state_dict(
                {name: value for name, value in weights.items() if not name.startswith("fc.")}
            )
        except (safetensors.SafetensorError, RuntimeError) as error:
            raise InputError(
                f"{path} does not hold ResNet-18 weights. Delete it and download it again."
            ) from error


def feature_extractor(image_size: Size) -> Backbone:
    backbone = Backbone(pretrained_size(image_size))
    backbone.load_pretrained()
    return backbone.requires_grad_(False).eval()


class ResNet18(Body):
    """Trained end to end, from scratch or from ImageNet weights."""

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
