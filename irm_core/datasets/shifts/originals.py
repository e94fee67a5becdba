"""Small images that wait for their attribute to be painted on."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from irm_core.datasets.base import Pixels
from irm_core.datasets.caching import write
from irm_core.datasets.decoding import UnreadableImage
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size


@dataclass(frozen=True)
class Originals:
    images: NDArray[np.uint8]
    """The training images in a scrambled order, and then the test images."""
    labels: list[int]
    first_test_row: int
    unreadable: dict[str, str] = field(default_factory=dict)


def of_files(
    files: Iterable[tuple[str, int, Callable[[], Pixels]]], images: NDArray[np.uint8], training: int
) -> Originals:
    """Fill `images` from files, each with its label and its reader. The first are for training."""
    labels: list[int] = []
    unreadable, first_test_row = {}, 0
    for place, (name, label, read) in enumerate(files):
        try:
            images[len(labels)] = read()
        except UnreadableImage as error:
            unreadable[name] = error.reason
        else:
            labels.append(label)
            first_test_row += place < training
    return Originals(images[: len(labels)], labels, first_test_row, unreadable)


def cached_originals(stem: Path, read: Callable[[], Originals]) -> Originals:
    path = stem.with_suffix(".safetensors")
    with (
        suppress(safetensors.SafetensorError, OSError, ValueError),
        safetensors.safe_open(path, "np") as file,
    ):
        return Originals(file.get_tensor("images"), **json.loads(file.metadata()["rest"]))
    originals = read()
    rest = {name: value for name, value in vars(originals).items() if name != "images"}
    tensors = {"images": np.ascontiguousarray(originals.images)}
    write(path, safetensors.numpy.save(tensors, {"rest": json.dumps(rest)}))
    return originals


class PaintedPictures(Pictures):
    """Row 2i is image i with attribute 0, and row 2i + 1 is the same with attribute 1."""

    def __init__(
        self, images: NDArray[np.uint8], paint: Callable[[Pixels, int], Pixels], size: Size
    ) -> None:
        self._images, self._paint, self.size = images, paint, size

    def read(self, row: int) -> Pixels:
        return self._paint(self._images[row // 2], row % 2)

    def key(self, row: int) -> str:
        return hashlib.sha256(self.read(row).tobytes()).hexdigest()[:16]
