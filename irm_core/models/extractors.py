"""A backbone from Hugging Face as a frozen module, with its library's own preprocessing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from irm_core.common import InputError, describe
from irm_core.models.backbones import HubBackbone

# Preprocessing enlarges the short side before it crops, which a thin strip would make enormous.
MAX_ASPECT = 8


class HubExtractor(nn.Module):
    """RGB images in [0, 1], of any size, go in. A row of features for each comes out."""

    def __init__(self, backbone: HubBackbone) -> None:
        super().__init__()
        backbone.check_library()
        backbone.hash()  # says how to get the files, if they are missing
        load = _from_timm if backbone.library == "timm" else _from_transformers
        try:
            with torch.random.fork_rng(devices=[]):
                self.model, transform = load(str(backbone.folder))
        except Exception as error:  # each library has many errors for a damaged file
            raise InputError(
                f"Cannot load {backbone.name} from {backbone.folder}. {describe(error)} "
                f"Update {backbone.library}, or delete that folder and download it again."
            ) from error
        self.prepare = partial(_prepared, transform)
        self.requires_grad_(False).eval()

    def of_prepared(self, inputs: Tensor) -> Tensor:
        outputs = self.model(inputs.to(next(self.parameters()).device))
        return outputs if isinstance(outputs, Tensor) else outputs.pooler_output

    def forward(self, images: Tensor) -> Tensor:
        pixels = (255 * images.detach().clamp(0, 1)).round().byte().permute(0, 2, 3, 1).cpu()
        prepared = [self.prepare(Image.fromarray(image)) for image in pixels.numpy()]
        return self.of_prepared(torch.stack(prepared))


def _prepared(transform: Callable[[Image.Image], Tensor], image: Image.Image) -> Tensor:
    left, top = (max(0, side - MAX_ASPECT * min(image.size)) // 2 for side in image.size)
    return transform(image.crop((left, top, image.width - left, image.height - top)))


def _from_timm(folder: str) -> tuple[nn.Module, Callable[[Image.Image], Tensor]]:
    import timm
    from timm.data.config import resolve_model_data_config
    from timm.data.transforms_factory import create_transform

    model = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
    return model, create_transform(**resolve_model_data_config(model))


def _from_transformers(folder: str) -> tuple[nn.Module, Callable[[Image.Image], Tensor]]:
    from transformers import AutoImageProcessor, AutoModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    model = AutoModel.from_pretrained(folder, use_safetensors=True, **safely)
    return model, partial(_processed, AutoImageProcessor.from_pretrained(folder, **safely))


def _processed(processor: Any, image: Image.Image) -> Tensor:
    return processor(image, return_tensors="pt").pixel_values[0]
