"""Numbered images that are read only when asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irm_core.common.lazy import np
from irm_core.datasets.base import Pixels
from irm_core.models.kinds import Size

if TYPE_CHECKING:
    from PIL import Image

    from irm_core.datasets.decoding import PixelRange


class Pictures(ABC):
    size: Size
    pixel_range: PixelRange | None = None

    @abstractmethod
    def read(self, row: int) -> Pixels: ...

    def stacked(self, rows: Sequence[int]) -> Pixels:
        return np.stack([self.read(row) for row in rows])

    def original(self, row: int) -> Image.Image:
        """For a backbone's own preprocessing. It is square, so that a crop loses neither end."""
        from PIL import Image

        side = max(self.size)
        return Image.fromarray(self.read(row)).resize((side, side), Image.Resampling.BILINEAR)

    def own_size(self, row: int) -> Size:
        """Before it is resized or turned upright."""
        return self.size

    def name(self, row: int) -> str:
        return str(row)

    @abstractmethod
    def key(self, row: int) -> str:
        """Equal for equal pictures of one size, wherever they are kept."""
