"""Hashes of files' contents. Each file is read once, and again whenever it is written to."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from irm_core.common.files import sha256
from irm_core.datasets.caching import digest, keep, recalled
from irm_core.datasets.images.listing import FileList

# After this many files the hashes are stored, so that stopping half-way loses little.
FILES_AT_ONCE = 20_000


def hashes_of(listing: FileList, names: Sequence[str]) -> dict[str, str]:
    """A file that cannot be opened has an empty hash, and is later named as unreadable."""
    record = f"hashes-{digest(str(listing.root))}"
    known = recalled(record, lambda kept: {n: [mark, own] for n, (mark, own) in kept.items()}) or {}
    unknown = [name for name in names if known.get(name, [None])[0] != listing.marks[name]]
    for start in range(0, len(unknown), FILES_AT_ONCE):
        part = unknown[start : start + FILES_AT_ONCE]
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(_hash, (listing.root / name for name in part))
        known |= {name: [listing.marks[name], own] for name, own in zip(part, found, strict=True)}
        keep(record, {name: entry for name, entry in known.items() if entry[1]})
    return {name: known[name][1] for name in names}


def by_contents(listing: FileList, files: Iterable[tuple[str, str]], *rest: object) -> str:
    """A fingerprint of files, each given by the name that counts and by its name in the listing."""
    files = list(files)
    hashes = hashes_of(listing, [name for _, name in files])
    return digest(*rest, [(own, hashes[name]) for own, name in files])


def by_stamps(listing: FileList, files: Iterable[tuple[str, str]], *rest: object) -> str:
    """The fingerprint that version 85d7d2a gave them, by which its runs know their data."""
    return digest(*rest, [(own, listing.stamps[name]) for own, name in files])


def _hash(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():  # a pipe would never end
            return sha256(path)[:16]
    return ""
