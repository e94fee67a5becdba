"""The frozen features of pictures, and of descriptions to compare them with."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from irm_core.datasets.caching import digest
from irm_core.datasets.feature_cache import FeatureTable, cached_features
from irm_core.datasets.images.loading import Loader, ending_loaders, worker_count
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.images.streaming import as_images
from irm_core.models import backbones
from irm_core.models.extractors import DescriptionExtractor, HubExtractor
from irm_core.models.resnet import feature_extractor
from irm_core.progress import Observer, Progress, reported

# A processor is fastest while a batch's activations stay in its cache.
BATCH_PIXELS = {"cpu": 200_000, "gpu": 3_000_000}
HUB_PIXELS = 224 * 224


def features_of(
    pictures: Pictures,
    rows: Sequence[int],
    device: torch.device,
    observer: Observer,
    backbone: str | None = None,
) -> Tensor:
    """A row of features for each of `rows`, on the CPU."""
    height, width = pictures.size
    name = f"{backbones.weights_hash(backbone)[:8]}-{height}x{width}"
    keys = [pictures.key(row) for row in rows]
    compute = partial(_compute, pictures, backbone, device, observer)
    return cached_features(name, dict(zip(keys, rows, strict=True)), compute, observer).of(keys)


def features_of_descriptions(
    texts: Sequence[str], backbone: backbones.HubBackbone, device: torch.device, observer: Observer
) -> Tensor:
    """A row for each text, on the CPU."""

    @torch.no_grad()
    def compute(table: FeatureTable) -> None:
        observer(Progress(f"Loading {backbone.title}"))
        extractor = DescriptionExtractor(backbone).to(device)
        for key, row in reported(list(table.missing.items()), "Reading descriptions", observer):
            table.add([key], extractor([texts[row]]))

    keys, name = list(map(digest, texts)), f"{backbone.hash()[:8]}-descriptions"
    rows = {key: row for row, key in enumerate(keys)}
    return cached_features(name, rows, compute, observer).of(keys)


@torch.no_grad()
@ending_loaders()
def _compute(
    pictures: Pictures,
    backbone: str | None,
    device: torch.device,
    observer: Observer,
    table: FeatureTable,
) -> None:
    extractor: nn.Module
    read: Callable[[Sequence[int]], NDArray[Any]]
    if hub := backbones.on_hub(backbone):
        extractor = own = HubExtractor(hub)
        read, pixels = partial(_prepared, own.prepare, pictures), HUB_PIXELS
    else:
        extractor = resnet = feature_extractor(pictures.size)
        read, pixels = pictures.stacked, resnet.size[0] * resnet.size[1]
    for weight in extractor.to(device).parameters():
        if weight.dim() == 4:
            weight.data = weight.contiguous(memory_format=torch.channels_last)

    size = max(1, BATCH_PIXELS["cpu" if device.type == "cpu" else "gpu"] // pixels)
    keys, rows = list(table.missing), list(table.missing.values())
    loader = Loader(read, worker_count(len(rows), device), device)
    batches = loader.fetch(rows[start : start + size] for start in range(0, len(rows), size))
    for index, _ in enumerate(reported(rows, "Computing features", observer)):
        if index % size == 0:
            inputs = next(batches)
            found = own.of_prepared(inputs) if hub else resnet(as_images(inputs))
            table.add(keys[index : index + size], found)


def _prepared(
    prepare: Callable[[Any], Tensor], pictures: Pictures, rows: Sequence[int]
) -> NDArray[Any]:
    return torch.stack([prepare(pictures.original(row)) for row in rows]).numpy()
