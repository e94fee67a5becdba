"""What the datasets of photographs share: they are on the user's disk, and take any network."""

from __future__ import annotations

import contextlib
import logging
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from irm_core.common import InputError, plurals
from irm_core.common.errors import ChoiceNeeded
from irm_core.common.lazy import torch
from irm_core.common.paths import data_folder
from irm_core.datasets.base import Dataset, Sample, Task
from irm_core.datasets.environments import Data
from irm_core.datasets.images.arrangement import Arrangement
from irm_core.datasets.images.hashing import FileSet, deep_among, hashes_of
from irm_core.datasets.images.listing import FileList, list_files
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import NETWORKS, Size
from irm_core.progress import Observer

NAMES_SHOWN = 5
WHERE_TO_LOOK = " The Datasets page and `irm-lab data` say how to get it."

logger = logging.getLogger(__name__)


class Photographs(Dataset):
    networks = tuple(NETWORKS)
    options: ClassVar[tuple[str, ...]] = ("augment",)

    folder_names: ClassVar[tuple[str, ...]]
    """What it may be called in the data folder, the usual name first."""
    file_suffixes: ClassVar[tuple[str, ...]] = ()
    """The kinds of file that may be given in place of their folder."""
    crop: ClassVar[bool] = False
    """Whether an image's middle is used. Otherwise all of it is squeezed to `image_size`."""

    @abstractmethod
    def found(self, config: Task) -> FileSet:
        """Its files. Raises InputError if they are not there."""

    @abstractmethod
    def task(self, config: Task) -> dict[str, Any]:
        """The defaults that are not about the network."""

    @abstractmethod
    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        """The pictures at this size, and where each goes, for a resolved config."""

    def defaults(self, config: Task) -> dict[str, Any]:
        network = self.network_of(config)
        # A user's network gets whole photographs, of which the usual batch would take gigabytes.
        usual = NETWORKS["resnet18"].defaults(config.base_preset) if network.factory else {}
        return usual | network.defaults(config.base_preset) | self.task(config)

    def files_fingerprint(self, config: Task) -> str:
        return self.found(config).fingerprint

    def is_data_of(self, config: Task, fingerprint: str) -> bool:
        _, plus, network = self.fingerprint(config).partition("+")
        forms = self.files_fingerprint(config), self.found(config).stamped_fingerprint
        return fingerprint in (files + plus + network for files in forms)

    def load(self, config: Task, device: torch.device, observer: Observer) -> Data:
        from irm_core.datasets.images.assembly import assemble

        kind = self.network_of(config)
        pictures, arrangement = self.arrange(config, kind.input_size(self.image_size), observer)
        return assemble(config, kind, pictures, arrangement, device, observer)

    def location(self, config: Task) -> Path:
        return self.usual_location() if config.data is None else Path(config.data)

    def usual_location(self) -> Path:
        """Where in the data folder it is, or should be put."""
        present: dict[str, Path] = {}
        with contextlib.suppress(OSError):
            present = {path.name.lower(): path for path in sorted(data_folder().iterdir())}
        found = (present[name] for name in self.folder_names if name in present)
        return next(found, data_folder() / self.folder_names[0])

    def listing(self, config: Task) -> FileList:
        """The files at the location. If that is one file, those of its folder."""
        location = self.location(config)
        try:
            is_file = location.is_file()
            location.stat()
        except OSError as error:
            cause = "nothing is there" if isinstance(error, FileNotFoundError) else error.strerror
            kind = InputError if config.data else ChoiceNeeded
            raise kind(f"{self.title} is not at {location}: {cause}.{WHERE_TO_LOOK}") from error
        if is_file and not location.name.lower().endswith(self.file_suffixes):
            raise InputError(f"{location} is a file. Give a folder, after unpacking any archive.")
        return list_files(location.parent if is_file else location)

    def pictures_of(
        self,
        root: Path,
        hashes: Mapping[str, str],
        training: Sequence[str],
        size: Size,
        observer: Observer,
    ) -> tuple[Pictures, tuple[str, ...]]:
        """These files in the range of the training ones, and a note if any has more than 8 bits."""
        from irm_core.datasets.images.contrast import nearly_blank, range_of
        from irm_core.datasets.images.inspection import FilePictures

        pixel_range = range_of(root, hashes, training, observer)
        pictures = FilePictures(root, hashes, size, self.crop, pixel_range)
        if not (deep := deep_among(hashes)):
            return pictures, ()
        if pixel_range:
            note = (
                f"Images of more than 8 bits are read from {pixel_range[0]:,.6g} (black) to "
                f"{pixel_range[1]:,.6g} (white), the range of the training images."
            )
            if blank := nearly_blank(root, hashes, pixel_range, observer):
                note += f" Some are nearly blank in it: {some_of(blank)}."
        else:
            note = (
                "The training images give no range for images of more than 8 bits, so these may "
                f"lose their contrast: {some_of(deep)}."
            )
        return pictures, (note,)

    def read_samples(
        self,
        listing: FileList,
        training: Sequence[str],
        parts: Mapping[str, Iterable[tuple[str, str]]],
        count: int,
    ) -> dict[str, list[Sample]]:
        """The first readable images among each part's (file, caption) pairs, as a run sees them."""
        from irm_core.datasets.decoding import read_image
        from irm_core.datasets.images.contrast import range_of

        pixel_range = range_of(listing.root, hashes_of(listing, training), training)
        read = partial(read_image, size=self.image_size, crop=self.crop, pixel_range=pixel_range)
        samples: dict[str, list[Sample]] = {part: [] for part in parts}
        for part, captions in parts.items():
            for name, caption in islice(captions, 2 * count):
                if len(samples[part]) < count:
                    with contextlib.suppress(InputError):
                        samples[part].append(Sample(read(listing.root / name), caption))
        return samples


def some_of(names: Sequence[str], separator: str = ", ") -> str:
    shown = (name if name.isprintable() else ascii(name) for name in names)
    return plurals.joined(shown, NAMES_SHOWN, between=separator, last=separator)


def with_counts(counts: Iterable[tuple[str, int]], separator: str = ", ") -> str:
    return some_of([f"{name} ({count:,})" for name, count in counts], separator)


def skipped(names: Sequence[str], why: str) -> tuple[str, ...]:
    """A note that counts and names files that are left out, if there are any."""
    if not names:
        return ()
    return (f"Skipped {plurals.count(len(names), 'file')} {why}: {some_of(names)}.",)


def masks_note(listing: FileList) -> tuple[str, ...]:
    return skipped(listing.masks, "named as the mask of a photograph")


def report_unreadable(reasons: Mapping[str, str]) -> tuple[str, ...]:
    """Name every one in the log now, before any training, and return a note for the run."""
    for name, reason in reasons.items():
        logger.warning("Skipping %s: %s.", some_of([name]), reason)
    return skipped(list(reasons), "that cannot be read")


def partial_copy(title: str, found: int, official: int, things: str = "images") -> tuple[str, ...]:
    if found < official:
        return (f"A subset of {title}: {found:,} of its {official:,} {things}.",)
    if found > official:
        return (f"Not the official {title}: {found:,} {things}, where it has {official:,}.",)
    return ()
