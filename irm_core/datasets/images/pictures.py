"""Numbered images that are read only when asked for."""

from abc import ABC, abstractmethod

from irm_core.datasets.base import Pixels
from irm_core.models.kinds import Size


class Pictures(ABC):
    size: Size

    @abstractmethod
    def read(self, row: int) -> Pixels: ...

    @abstractmethod
    def key(self, row: int) -> str:
        """Equal for equal pictures of one size, wherever they are kept."""
