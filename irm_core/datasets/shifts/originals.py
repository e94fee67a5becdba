"""Small images that wait for their attribute to be painted on."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from irm_core.common.files import drafted
from irm_core.datasets.base import Pixels
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size


@dataclass(frozen=True)
class Originals:
    images: NDArray[np.uint8]
    """The training images in a scrambled order, and then the test images."""
    labels: list[int]
    first_test_row: int
    unreadable: dict[str, str] = field(default_factory=dict)

    def label_by_label(self) -> list[int]:
        """The training rows, with the two labels taking turns."""
        rows = range(self.first_test_row)
        turns = zip_longest(*([row for row in rows if self.labels[row] == y] for y in (0, 1)))
        return [row for row in chain.from_iterable(turns) if row is not None]


def cached_originals(stem: Path, read: Callable[[], Originals]) -> Originals:
    path = stem.with_suffix(".safetensors")
    with (
        suppress(safetensors.SafetensorError, OSError, ValueError),
        safetensors.safe_open(path, "np") as file,
    ):
        return Originals(file.get_tensor("images"), **json.loads(file.metadata()["rest"]))
    originals = read()
    rest = {name: value for name, value in vars(originals).items() if name != "images"}
    with drafted(path) as draft:
        tensors = {"images": np.ascontiguousarray(originals.images)}
        draft.write_bytes(safetensors.numpy.save(tensors, {"rest": json.dumps(rest)}))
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
