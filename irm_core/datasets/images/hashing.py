"""Hashes of files' contents. Each file is read once, and again whenever it is written to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from irm_core.common.files import sha256
from irm_core.datasets.caching import digest, keep, recalled
from irm_core.datasets.images.listing import FileList

# After this many files the hashes are stored, so that stopping half-way loses little.
FILES_AT_ONCE = 20_000
DEEP = "-deep"
"""It ends the hash of a picture of more than 8 bits, whose pixels depend on its dataset's range."""


def hashes_of(listing: FileList, names: Sequence[str]) -> dict[str, str]:
    """A file that cannot be opened has an empty hash, and is later named as unreadable."""
    record = f"files-{digest(str(listing.root))}"
    known = recalled(record, lambda kept: {n: [mark, own] for n, (mark, own) in kept.items()}) or {}
    unknown = [name for name in names if known.get(name, [None])[0] != listing.marks[name]]
    for start in range(0, len(unknown), FILES_AT_ONCE):
        part = unknown[start : start + FILES_AT_ONCE]
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(_hash, (listing.root / name for name in part))
        known |= {name: [listing.marks[name], own] for name, own in zip(part, found, strict=True)}
        keep(record, {name: entry for name, entry in known.items() if entry[1]})
    return {name: known[name][1] for name in names}


def deep_among(hashes: Mapping[str, str]) -> list[str]:
    return [name for name, own in hashes.items() if own.endswith(DEEP)]


@dataclass(frozen=True, eq=False)
class FileSet(ABC):
    """The files of a listing that make up one copy of a dataset."""

    listing: FileList
    units: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    """Each file's person or case, if some have several."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    def own_name(self, name: str) -> str:
        """The part of a file's name that stays the same when the copy is moved."""
        return name.rpartition("/")[2]

    @cached_property
    def fingerprint(self) -> str:
        return self._by_contents(self.names)

    @cached_property
    def stamped_fingerprint(self) -> str:
        """The one that version 85d7d2a gave it, by which that version's runs know their data."""
        return self._by_size_and_time()

    def units_of(self, names: Iterable[str]) -> list[int]:
        return [self.units[name] for name in names] if self.units else []

    def _by_contents(self, names: Sequence[str], *rest: object) -> str:
        hashes, rest = hashes_of(self.listing, names), (*rest, *self.units_of(names))
        return digest(*rest, [(self.own_name(name), hashes[name]) for name in names])

    def _by_size_and_time(self, *rest: object) -> str:
        marks = self.listing.marks
        # That version gave deep pictures another contrast, so none of its runs had these.
        rest += tuple(deep_among(hashes_of(self.listing, self.names)))
        return digest(*rest, [(self.own_name(n), marks[n].rpartition(":")[0]) for n in self.names])


def _hash(path: Path) -> str:
    from irm_core.datasets.decoding import is_deep

    with suppress(OSError):
        if path.is_file():  # a pipe would never end
            return sha256(path)[:16] + DEEP * is_deep(path)
    return ""
