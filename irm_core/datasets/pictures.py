"""Numbered images that are read only when asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from irm_core.datasets.decoding import Pixels, read_image
from irm_core.networks import Size


class Pictures(ABC):
    size: Size

    @abstractmethod
    def read(self, row: int) -> Pixels: ...

    @abstractmethod
    def key(self, row: int) -> str:
        """Equal for equal pictures of one size, wherever they are kept."""

    def stack(self, rows: Iterable[int]) -> Pixels:
        return np.stack([self.read(row) for row in rows])


class FilePictures(Pictures):
    def __init__(self, root: Path, hashes: Mapping[str, str], size: Size, crop: bool) -> None:
        """One picture for each of the files whose hashes are given, in their order."""
        self.size, self._root, self._crop = size, root, crop
        self._names, self._hashes = list(hashes), list(hashes.values())

    def read(self, row: int) -> Pixels:
        return read_image(self._root / self._names[row], self.size, crop=self._crop)

    def key(self, row: int) -> str:
        return self._hashes[row] + "c" * self._crop
