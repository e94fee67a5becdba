"""Frozen features, computed once for each picture.

They are filed under the picture's contents, so a changed image costs one image's work, and a moved
or copied dataset none. They are written in parts, so stopping half-way loses little.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from irm_core.common import IrmLabError
from irm_core.common.files import drafted
from irm_core.datasets.caching import prepared_folder
from irm_core.datasets.images.loading import Loader, worker_count
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.images.streaming import as_images
from irm_core.models import backbones
from irm_core.models.extractors import HubExtractor
from irm_core.models.resnet import feature_extractor
from irm_core.progress import Observer, Progress, reported

PART_ROWS = 512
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
    folder = prepared_folder() / f"features-{backbones.weights_hash(backbone)[:8]}-{height}x{width}"
    keys = [pictures.key(row) for row in rows]
    table = _FeatureTable(dict(zip(keys, rows, strict=True)), folder)
    if table.missing:
        with _turn_at(folder, observer):
            table.read_new_parts()
            if table.missing:
                _compute(table, pictures, backbone, device, observer)
    return table.features[[table.places[key] for key in keys]]


class _FeatureTable:
    """The features of the wanted pictures, filled from the parts in a folder."""

    def __init__(self, rows: Mapping[str, int], folder: Path) -> None:
        self.folder, self.missing = folder, dict(rows)
        self.places = {key: place for place, key in enumerate(rows)}
        self.features = torch.empty(len(rows), 0)
        self._parts_read: set[Path] = set()
        self.read_new_parts()

    def read_new_parts(self) -> None:
        for path in sorted(set(self.folder.glob("part-*.safetensors")) - self._parts_read):
            self._parts_read.add(path)
            # What a damaged part held is computed again.
            with (
                suppress(safetensors.SafetensorError, OSError, ValueError),
                safetensors.safe_open(path, "pt") as part,
            ):
                keys = json.loads(part.metadata()["keys"])
                if not self.missing.keys().isdisjoint(keys):
                    self._take(keys, part.get_tensor("features"))

    def add_part(self, keys: Sequence[str], features: Tensor) -> None:
        with drafted(self.folder / f"part-{uuid.uuid4().hex}.safetensors") as draft:
            part = safetensors.torch.save({"features": features}, {"keys": json.dumps(keys)})
            draft.write_bytes(part)
        self._take(keys, features)

    def _take(self, keys: Sequence[str], features: Tensor) -> None:
        if not self.features.shape[1]:
            self.features = torch.empty(len(self.places), features.shape[1])
        wanted = [index for index, key in enumerate(keys) if key in self.missing]
        self.features[[self.places[keys[index]] for index in wanted]] = features[wanted]
        for index in wanted:
            del self.missing[keys[index]]


@torch.no_grad()
def _compute(
    table: _FeatureTable,
    pictures: Pictures,
    backbone: str | None,
    device: torch.device,
    observer: Observer,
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
    stored = 0
    done: list[Tensor] = []
    for index, _ in enumerate(reported(rows, "Computing features", observer)):
        if index % size == 0:
            inputs, end = next(batches), min(index + size, len(rows))
            done.append(own.of_prepared(inputs) if hub else resnet(as_images(inputs)))
            if end - stored >= PART_ROWS or end == len(rows):
                table.add_part(keys[stored:end], torch.cat(done).float().cpu())
                stored, done = end, []


def _prepared(
    prepare: Callable[[Any], Tensor], pictures: Pictures, rows: Sequence[int]
) -> NDArray[Any]:
    return torch.stack([prepare(pictures.original(row)) for row in rows]).numpy()


@contextmanager
def _turn_at(folder: Path, observer: Observer) -> Iterator[None]:
    """Workers of one sweep want the same features: one computes them, and the others wait."""
    lock = filelock.FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except filelock.Timeout:
            observer(Progress("Waiting for another run's features"))
        except OSError as error:
            raise IrmLabError(f"Cannot write in {folder.parent}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
