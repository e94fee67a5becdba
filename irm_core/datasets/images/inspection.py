"""Opening each image once before training, so that a bad file is named and costs no run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from irm_core.datasets.base import Pixels
from irm_core.datasets.caching import digest, keep, recalled
from irm_core.datasets.decoding import (
    PixelRange,
    UnreadableImage,
    open_image,
    read_image,
    stored_size,
)
from irm_core.datasets.images.hashing import DEEP, hashes_of
from irm_core.datasets.images.listing import FileList
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size
from irm_core.progress import Observer, reported

LARGEST_BACKBONE_SIDE = 640


def inspect(
    listing: FileList, names: Sequence[str], observer: Observer
) -> tuple[dict[str, str], dict[str, str]]:
    """The readable files' hashes and the others' faults. A file known as good is not reopened."""
    hashes = hashes_of(listing, names)
    record = f"readable-{digest(str(listing.root))}"
    good: set[str] = recalled(record, set) or set()
    unchecked = [name for name in names if hashes[name] not in good]
    unreadable = {}
    try:
        for name in reported(unchecked, "Checking images", observer):
            try:
                open_image(listing.root / name, at_least=1)
                good.add(hashes[name])
            except UnreadableImage as error:
                unreadable[name] = error.reason
    finally:
        if len(unchecked) > len(unreadable):
            keep(record, list(good))
    return {name: own for name, own in hashes.items() if name not in unreadable}, unreadable


class FilePictures(Pictures):
    def __init__(
        self,
        root: Path,
        hashes: Mapping[str, str],
        size: Size,
        crop: bool,
        pixel_range: PixelRange | None,
    ) -> None:
        """One picture for each of the files whose hashes are given, in their order."""
        self.size, self._root, self._crop, self.pixel_range = size, root, crop, pixel_range
        self._names, self._hashes = list(hashes), list(hashes.values())

    def read(self, row: int) -> Pixels:
        path = self._root / self._names[row]
        return read_image(path, self.size, crop=self._crop, pixel_range=self.pixel_range)

    def original(self, row: int) -> Image.Image:
        path = self._root / self._names[row]
        return open_image(path, at_least=LARGEST_BACKBONE_SIDE, pixel_range=self.pixel_range)

    def own_size(self, row: int) -> Size:
        return stored_size(self._root / self._names[row])

    def name(self, row: int) -> str:
        return self._names[row]

    def key(self, row: int) -> str:
        own = self._hashes[row]
        return own + "c" * self._crop + (str(self.pixel_range) if own.endswith(DEEP) else "")
