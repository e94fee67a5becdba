"""The vehicles and animals of a COCO folder: which object is cut out of which photograph."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from irm_core.common import InputError
from irm_core.common.files import UNREADABLE
from irm_core.datasets.caching import digest, remembered
from irm_core.datasets.images.arrangement import scrambled
from irm_core.datasets.images.hashing import FileSet
from irm_core.datasets.images.listing import FileList

MIN_AREA = 10_000
MAX_ANNOTATION_BYTES = 1_000_000_000
# Category: its label, and the most objects taken from train2017 and from val2017 (Lin et al. 2022).
CATEGORIES = {
    "truck": (0, 2_000, 300),
    "airplane": (0, 1_800, 250),
    "bus": (0, 2_200, 350),
    "zebra": (1, 1_100, 150),
    "dog": (1, 1_800, 300),
    "horse": (1, 1_500, 225),
    "cat": (1, 1_600, 225),
}
OFFICIAL_PHOTOGRAPHS = 118_287 + 5_000
COCO_SPLITS = ("train2017", "val2017")


class Instance(NamedTuple):
    file: str
    category: str
    size: list[int]
    """The height and width at which it was outlined."""
    outline: str
    """Polygons or run lengths, as JSON: parsed, all of COCO's would take gigabytes."""


@dataclass(frozen=True, eq=False)
class Coco(FileSet):
    annotations: dict[str, str]
    photographs: dict[str, dict[str, str]]
    """By split, the listing's name for each file name."""

    @property
    def names(self) -> list[str]:
        photographs = (name for found in self.photographs.values() for name in found.values())
        return [*self.annotations.values(), *photographs]

    @cached_property
    def fingerprint(self) -> str:
        """By marks, since hashing all of COCO would read 19 GB."""
        return digest([(self.own_name(name), self.listing.marks[name]) for name in self.names])

    @cached_property
    def instances(self) -> dict[str, list[Instance]]:
        """By split, scrambled. The first time, this reads the annotations, which is slow."""
        found = remembered(f"coco-{self.fingerprint}", lambda: list(map(self._chosen, COCO_SPLITS)))
        return {
            split: [Instance(self.photographs[split][file], *rest) for file, *rest in chosen]
            for split, chosen in zip(COCO_SPLITS, found, strict=True)
        }

    def _chosen(self, split: str) -> list[Instance]:
        largest = _largest_objects(self.listing.root / self.annotations[split])
        taken: Counter[str] = Counter()
        chosen = []
        for file in scrambled(largest.keys() & self.photographs[split].keys()):
            category = largest[file].category
            taken[category] += 1
            if taken[category] <= CATEGORIES[category][1 + COCO_SPLITS.index(split)]:
                chosen.append(largest[file])
        # Scrambled anew, or the last rows, which validate, would lack the commonest categories.
        return sorted(chosen, key=lambda instance: digest(instance.file, split))


@lru_cache(maxsize=2)
def find_coco(listing: FileList) -> Coco:
    annotations, photographs = {}, {}
    for split in COCO_SPLITS:
        wanted = f"instances_{split}.json"
        annotations[split] = next((name for name in listing.marks if name.endswith(wanted)), "")
        paths = ((name, name.split("/")) for name in listing.images)
        photographs[split] = {parts[-1]: name for name, parts in paths if split in parts[:-1]}
        if not annotations[split]:
            raise InputError(f"{listing.root} has no annotations/{wanted}.")
        if not photographs[split]:
            raise InputError(f"{listing.root} has no folder {split} with images.")
    return Coco(listing, annotations, photographs)


def _largest_objects(path: Path) -> dict[str, Instance]:
    """One object from each photograph, so that none is in two environments or has both labels."""
    try:
        if path.stat().st_size > MAX_ANNOTATION_BYTES:
            raise OSError(f"it is larger than {MAX_ANNOTATION_BYTES / 1e9:g} GB, the limit")
        document = json.loads(path.read_text(encoding="utf-8-sig"), object_hook=_slimmed)
        names = {entry["id"]: entry["name"] for entry in document["categories"]}
        images = {entry["id"]: entry for entry in document["images"]}
        largest = {}
        for _, image_id, category_id, outline in sorted(filter(None, document["annotations"])):
            if names.get(category_id) in CATEGORIES and (image := images.get(image_id)):
                file = image["file_name"].rpartition("/")[2]
                size = [image["height"], image["width"]]
                largest[file] = Instance(file, names[category_id], size, outline)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UNREADABLE as error:
        raise InputError(
            f"{path} is cut short, or is not COCO's instance annotations "
            f"({type(error).__name__}: {error})."
        ) from error
    return largest


def _slimmed(entry: dict[str, Any]) -> Any:
    """Shrinks each annotation as it is parsed, and drops those of no use."""
    if "image_id" not in entry:
        return entry
    if entry["area"] < MIN_AREA or entry.get("iscrowd") or not entry["segmentation"]:
        return None
    return entry["area"], entry["image_id"], entry["category_id"], json.dumps(entry["segmentation"])
