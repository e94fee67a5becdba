"""The files under a folder, with enough about each to tell when it changes."""

import os
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from irm_core.common import InputError
from irm_core.common.files import mark
from irm_core.datasets.caching import digest

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
MAX_FILES = 500_000
# A sweep asks once for each config, so a long listing is trusted for a moment: 2 s at 10,000
# files. Added, removed and renamed files show at once even so, in their folders' times.
ALWAYS_RELISTED = 500
TRUSTED_SECONDS_PER_FILE = 2e-4
LISTINGS_KEPT = 8

_TABLE_NAMES = {f"metadata{suffix}" for suffix in TABLE_SUFFIXES}
_MASK = re.compile(r"(.+?)[_.-](?:mask|seg|segmentation)\.\w+", re.IGNORECASE)
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


@dataclass(frozen=True)
class FileList:
    """Equal when the same files, unchanged, are in the same place."""

    root: Path
    fingerprint: str
    marks: dict[str, str] = field(compare=False, repr=False)
    """Each file's mark, by its path from the root with forward slashes, in order of those."""

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.marks if is_image(name)]

    @cached_property
    def masks(self) -> list[str]:
        """Images such as 001_mask.png, beside the photograph that they belong to."""
        stems = {name.rpartition(".")[0] for name in self.images}
        found = ((name, _MASK.fullmatch(name)) for name in self.images)
        return [name for name, mask in found if mask and mask[1] in stems]

    @cached_property
    def photographs(self) -> list[str]:
        masks = set(self.masks)
        return [name for name in self.images if name not in masks]

    @cached_property
    def tables(self) -> list[str]:
        """Those called metadata in the root, or else just below it."""
        named = [name for name in self.marks if name.rpartition("/")[2].lower() in _TABLE_NAMES]
        return [n for n in named if "/" not in n] or [n for n in named if n.count("/") == 1]


@dataclass(frozen=True)
class _LastListing:
    listing: FileList
    folders: dict[str, str]
    expires: float

    def is_fresh(self) -> bool:
        return (
            len(self.listing.marks) > ALWAYS_RELISTED
            and time.monotonic() < self.expires
            and all(mark(folder) == seen for folder, seen in self.folders.items())
        )


_scans: dict[Path, _LastListing] = {}


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def list_files(root: Path) -> FileList:
    """Every file below the root, but for hidden and system files."""
    scan = _scans.get(root)
    if scan is None or not scan.is_fresh():
        if len(_scans) >= LISTINGS_KEPT:
            _scans.clear()
        scan = _scans[root] = _scan(root)
    return scan.listing


def _scan(root: Path) -> _LastListing:
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise InputError(f"There is no folder at {root}.")
    marks: dict[str, str] = {}
    folders: dict[str, str] = {}
    waiting: list[tuple[str, str, tuple[str, ...]]] = [(str(root), "", ())]
    while waiting:
        folder, prefix, above = waiting.pop()
        real = os.path.realpath(folder)
        if real in above:  # a link back up the tree
            continue
        folders[folder] = mark(folder)
        try:
            with os.scandir(folder) as entries:
                for entry in (entry for entry in entries if not is_hidden(entry.name)):
                    if entry.is_dir():
                        waiting.append((entry.path, f"{prefix}{entry.name}/", (*above, real)))
                    else:
                        marks[prefix + entry.name] = mark(entry.path)
                    if len(marks) + len(folders) > MAX_FILES:
                        raise InputError(
                            f"{root} holds more than {MAX_FILES:,} files, which is the limit. "
                            "Give the dataset's own folder."
                        )
        except OSError as error:
            raise InputError(f"Cannot list {folder}: {error.strerror}.") from error
    marks = dict(sorted(marks.items()))
    expires = time.monotonic() + len(marks) * TRUSTED_SECONDS_PER_FILE
    return _LastListing(FileList(root, digest(list(marks.items())), marks), folders, expires)
