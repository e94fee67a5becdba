"""Environments whose pictures stay on disk, and are fetched ahead, a batch at a time.

Their indices stay on the processor, so nothing waits for them.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypeGuard

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from irm_core.common.randomness import generator
from irm_core.datasets.environments import Environment
from irm_core.datasets.images.loading import Loader, worker_count
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size

SCORED_PIXELS = 1_000_000


class _Wanted(NamedTuple):
    rows: Sequence[int]
    seed: int | None = None
    """Of the augmentation, if there is any. With it, no worker needs a state of its own."""


class Stream:
    """The pictures of a run, on their way to its device."""

    def __init__(self, pictures: Pictures, count: int, device: torch.device) -> None:
        self.pictures, self._device = pictures, device
        self._workers = worker_count(count, device)

    def for_training(self, batches: Iterable[Sequence[int]], seed: int | None) -> Iterator[Tensor]:
        """It has workers of its own, because checkpoints are scored between its batches."""
        jobs = map(_Wanted, batches, itertools.repeat(None) if seed is None else _seeds(seed))
        return map(as_images, self._loader().fetch(jobs))

    @cached_property
    def scorer(self) -> Loader[_Wanted]:
        return self._loader()

    def _loader(self) -> Loader[_Wanted]:
        return Loader(partial(_pixels, self.pictures), self._workers, self._device)


class StreamedEnvironment(Environment):
    """Reads a batch's pictures when it is drawn, and keeps none."""

    resident = False

    def __init__(
        self, stream: Stream, rows: Sequence[int], labels: Tensor, augmentation: int | None = None
    ) -> None:
        self.stream, self._rows, self.labels = stream, rows, labels
        self.augmentation = augmentation
        """The seed with which training steps alter its pictures. Scoring never does."""
        height, width = stream.pictures.size
        self.rows_at_once = max(1, SCORED_PIXELS // (height * width))

    def rows_of(self, indices: Tensor) -> list[int]:
        return [self._rows[index] for index in indices.tolist()]

    def inputs(self, indices: Tensor) -> Tensor:
        pixels = self.stream.pictures.stacked(self.rows_of(indices))
        return as_images(torch.from_numpy(pixels).to(self.labels.device))


def are_streamed(environments: Sequence[Environment]) -> TypeGuard[Sequence[StreamedEnvironment]]:
    return all(isinstance(environment, StreamedEnvironment) for environment in environments)


def for_steps(
    environments: Sequence[StreamedEnvironment], streams: Sequence[Iterator[Tensor]]
) -> Iterator[tuple[Tensor, list[Tensor]]]:
    """Each step's images, and each environment's indices on the device."""
    first = environments[0]
    asked, delivered = itertools.tee(zip(*streams, strict=True))
    rows = (
        [row for env, own in zip(environments, step, strict=True) for row in env.rows_of(own)]
        for step in asked
    )
    images = first.stream.for_training(rows, first.augmentation)
    for inputs, step in zip(images, delivered, strict=True):
        yield inputs, [_sent(own, inputs.device) for own in step]


def for_scoring(environment: Environment, indices: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """The inputs of these examples in turn, each batch with its indices."""
    batches = indices.split(environment.rows_at_once)
    if not isinstance(environment, StreamedEnvironment):
        return ((environment.inputs(rows), rows) for rows in batches)
    rows = map(environment.rows_of, indices.cpu().split(environment.rows_at_once))
    images = environment.stream.scorer.fetch(map(_Wanted, rows))
    return zip(map(as_images, images), batches, strict=True)


def _sent(indices: Tensor, device: torch.device) -> Tensor:
    """A copy from ordinary memory would wait for the GPU to finish the last step."""
    if device.type != "cuda":
        return indices.to(device)
    return indices.pin_memory().to(device, non_blocking=True)


def as_images(pixels: Tensor) -> Tensor:
    """N×3×H×W in [0, 1]. Channels stay last in memory, where convolutions are faster."""
    return pixels.permute(0, 3, 1, 2) / 255


def _seeds(seed: int) -> Iterator[int]:
    source = generator(seed, "augmentation")
    while True:
        yield int(torch.randint(2**62, (), generator=source))


def _pixels(pictures: Pictures, job: _Wanted) -> NDArray[np.uint8]:
    read = pictures.stacked(job.rows)
    if job.seed is None:
        return read
    alter = _augmentation(pictures.size)
    with torch.random.fork_rng(devices=[]):  # torchvision knows only the global generator
        torch.default_generator.manual_seed(job.seed)
        return np.stack([alter(Image.fromarray(pixels)) for pixels in read])


@cache
def _augmentation(size: Size) -> Any:
    """DomainBed's settings, with crops that keep near the picture's own proportions."""
    from torchvision import transforms

    shape = size[1] / size[0]
    return transforms.Compose(
        [
            transforms.RandomResizedCrop(size, (0.7, 1.0), (shape * 3 / 4, shape * 4 / 3)),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(0.3, 0.3, 0.3, 0.3),
            transforms.RandomGrayscale(),
        ]
    )
