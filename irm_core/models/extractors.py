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
# MiniLM's own library cuts a text off here too.
MAX_TOKENS = 256
_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class HubExtractor(nn.Module):
    """RGB images in [0, 1], of any size, go in. A row of features for each comes out."""

    def __init__(self, backbone: HubBackbone) -> None:
        super().__init__()
        load = _from_timm if backbone.library == "timm" else _from_transformers
        self.model, transform = _loaded(backbone, load)
        self.prepare = partial(_prepared, transform)
        self.requires_grad_(False).eval()

    def of_prepared(self, inputs: Tensor) -> Tensor:
        outputs = self.model(inputs.to(next(self.parameters()).device))
        return outputs if isinstance(outputs, Tensor) else outputs.pooler_output

    def forward(self, images: Tensor) -> Tensor:
        pixels = (255 * images.detach().clamp(0, 1)).round().byte().permute(0, 2, 3, 1).cpu()
        prepared = [self.prepare(Image.fromarray(image)) for image in pixels.numpy()]
        return self.of_prepared(torch.stack(prepared))


class TextExtractor(nn.Module):
    """Texts go in. The mean of each one's tokens comes out, scaled to length 1."""

    def __init__(self, backbone: HubBackbone) -> None:
        super().__init__()
        self.model, self.tokenizer = _loaded(backbone, partial(_pretrained, "AutoTokenizer"))
        self.requires_grad_(False).eval()

    def forward(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        ).to(self.model.device)
        states = self.model(**tokens).last_hidden_state * tokens.attention_mask[..., None]
        return nn.functional.normalize(states.sum(dim=1))


class DescriptionExtractor(nn.Module):
    """Descriptions go in. Features come out, to be compared with those of pictures."""

    def __init__(self, backbone: HubBackbone) -> None:
        super().__init__()
        self.model, self.tokenizer = _loaded(backbone, _text_half)
        self.requires_grad_(False).eval()

    def forward(self, texts: list[str]) -> Tensor:
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        device = next(self.parameters()).device
        return self.model(torch.tensor(tokens, device=device)).pooler_output


def _loaded(backbone: HubBackbone, load: Callable[[str], tuple[Any, Any]]) -> tuple[Any, Any]:
    backbone.check_library()
    backbone.hash()  # says how to get the files, if they are missing
    try:
        with torch.random.fork_rng(devices=[]):
            return load(str(backbone.folder))
    except Exception as error:  # each library has many errors for a damaged file
        raise InputError(
            f"Cannot load {backbone.name} from {backbone.folder}. {describe(error)} "
            f"Update {backbone.library}, or delete that folder and download it again."
        ) from error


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
    model, processor = _pretrained("AutoImageProcessor", folder)
    return getattr(model, "vision_model", model), partial(_processed, processor)


def _text_half(folder: str) -> tuple[nn.Module, Any]:
    """SigLIP reads its last token, so texts are padded to the full length, as in its training."""
    from tokenizers import Tokenizer  # transformers' own class for it needs sentencepiece

    model, tokenizer = _model(folder), Tokenizer.from_file(f"{folder}/tokenizer.json")
    length = model.config.text_config.max_position_embeddings
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("</s>"))
    return model.text_model, tokenizer


def _pretrained(preparer: str, folder: str) -> tuple[nn.Module, Any]:
    import transformers

    return _model(folder), getattr(transformers, preparer).from_pretrained(folder, **_SAFELY)


def _model(folder: str) -> Any:
    import transformers

    transformers.utils.logging.disable_progress_bar()
    # It warns of two token numbers in its own defaults for SigLIP, which nothing uses.
    transformers.utils.logging.get_logger("transformers.configuration_utils").setLevel("ERROR")
    return transformers.AutoModel.from_pretrained(folder, use_safetensors=True, **_SAFELY)


def _processed(processor: Any, image: Image.Image) -> Tensor:
    return processor(image, return_tensors="pt").pixel_values[0]
