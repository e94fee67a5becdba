"""Opening each image once before training, so that a bad file is named and costs no run."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from irm_core.datasets.caching import digest, drafted, prepared_folder
from irm_core.datasets.decoding import UnreadableImage, open_image
from irm_core.datasets.listing import Listing
from irm_core.datasets.stages import reported
from irm_core.progress import Observer


@dataclass(frozen=True)
class Inspection:
    hashes: dict[str, str]
    """The hash of each readable file's contents."""
    unreadable: dict[str, str]
    """What is wrong with each of the others."""


def inspect(listing: Listing, names: Sequence[str], observer: Observer) -> Inspection:
    """Only files that are new, changed or were unreadable the last time are opened."""
    record = prepared_folder() / f"files-{digest(str(listing.root))}.json"
    try:
        known: dict[str, list[str]] = json.loads(record.read_bytes())
    except (OSError, ValueError):
        known = {}
    unchecked = [name for name in names if known.get(name, [None])[0] != listing.stamps[name]]
    unreadable = {}
    try:
        for name in reported(unchecked, "Checking images", observer):
            path = listing.root / name
            try:
                open_image(path, at_least=1)
            except UnreadableImage as error:
                unreadable[name] = error.reason
                continue
            with path.open("rb") as file:
                contents = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            known[name] = [listing.stamps[name], contents]
    finally:
        if len(unchecked) > len(unreadable):
            with drafted(record) as draft:
                draft.write_text(json.dumps(known))
    hashes = {name: known[name][1] for name in names if name not in unreadable}
    return Inspection(hashes, unreadable)
