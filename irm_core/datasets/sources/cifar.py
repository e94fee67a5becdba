"""CIFAR-10's automobiles and trucks, from the official batches, their archive or class folders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from irm_core.common import InputError
from irm_core.datasets.images.arrangement import scrambled
from irm_core.datasets.images.hashing import FileSet
from irm_core.datasets.images.listing import FileList

BATCH_NAMES = (*(f"data_batch_{number}" for number in range(1, 6)), "test_batch")

_ARCHIVE = re.compile(r"(^|/)cifar-10-(binary|python)\.(tar\.gz|tar|tgz)$", re.IGNORECASE)
_IN_CLASS_FOLDER = re.compile(
    r"(?:^|/)(train|test)/(?:(automobile|1)|truck|9)/[^/]+$", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Copy(FileSet):
    """One of its three forms is set."""

    batches: tuple[str, ...] = ()
    archive: str = ""
    images: tuple[tuple[str, int], ...] = ()
    """Files and their labels: the training images, and then the test images."""
    training_images: int = 10_000

    @property
    def names(self) -> Sequence[str]:
        return self.batches or [name for name, _ in self.images] or [self.archive]


@lru_cache(maxsize=2)
def find_copy(listing: FileList) -> Copy:
    incomplete = ""
    for name in listing.marks:
        if found := re.fullmatch(r"(.*/|)(?:data_batch_\d|test_batch)(\.bin|)", name):
            batches = [found[1] + batch + found[2] for batch in BATCH_NAMES]
            if all(batch in listing.marks for batch in batches):
                return Copy(listing, batches=tuple(batches))
            incomplete = next(batch for batch in batches if batch not in listing.marks)
    if archive := next(filter(_ARCHIVE.search, listing.marks), None):
        return Copy(listing, archive=archive)

    splits: dict[str, dict[str, tuple[str, int]]] = {"train": {}, "test": {}}
    for name in listing.images:
        if found := _IN_CLASS_FOLDER.search(name):
            splits[found[1].lower()][name[found.start(1) :]] = (name, 0 if found[2] else 1)
    if not all(splits.values()):
        lacks = f"lacks {incomplete}" if incomplete else "has no CIFAR-10"
        raise InputError(
            f"{listing.root} {lacks}. Expected the six official batches, their archive, or "
            "train/ and test/ with folders called automobile and truck."
        )
    images = tuple(files[key] for files in splits.values() for key in scrambled(files))
    return Copy(listing, images=images, training_images=len(splits["train"]))
