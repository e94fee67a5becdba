"""CelebA: is the face smiling? The shortcut is blond hair."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from irm_core.common import InputError
from irm_core.datasets.base import Task
from irm_core.datasets.caching import digest, remembered
from irm_core.datasets.images.arrangement import SPLITS, scrambled
from irm_core.datasets.images.listing import TABLE_SUFFIXES, FileList
from irm_core.datasets.images.photographs import partial_copy, skipped
from irm_core.datasets.shifts.grouped import GroupedDataset
from irm_core.datasets.shifts.groups import GroupKey, ImageGroups

if TYPE_CHECKING:
    from irm_core.tables import Table


OFFICIAL_SIZE = 202_599
LAST_TRAINING_IMAGE, LAST_VALIDATION_IMAGE = 162_770, 182_637

_TITLES = {
    GroupKey(0, True): "not smiling, not blond",
    GroupKey(0, False): "not smiling, blond",
    GroupKey(1, True): "smiling, blond",
    GroupKey(1, False): "smiling, not blond",
}
_LIST_SUFFIXES = (".txt", *TABLE_SUFFIXES, ".zip")
_FILE_COLUMNS = ("image_id", "file", "filename", "file_name", "image", "image_name", "img_filename")
# Copies rename 000001.jpg to 000001.png, 1.jpg or 2880_000001.jpg.
_NUMBER = re.compile(r"(?<!\d)(\d{1,6})(\.\w{1,4})?$")


class CelebA(GroupedDataset):
    name = "celeba"
    title = "CelebA"
    invariant_feature = "the smile"
    spurious_feature = "blond hair"
    shortcut_name = "hair colour"
    source = (
        "Liu et al. 2015, for non-commercial research: "
        "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html, or Kaggle's celeba-dataset. "
        "A part of the images is enough."
    )
    layout = (
        "img_align_celeba/000001.jpg\n"
        "list_attr_celeba.txt (or .csv)\n"
        "list_eval_partition.txt (or .csv; optional)"
    )

    folder_names = ("celeba", "celeba-dataset")
    image_size = (128, 128)
    crop = True
    usual_size = 4_000
    evaluated_per_group = 500

    def found(self, config: Task) -> ImageGroups:
        return _read_groups(self.listing(config))


@lru_cache(maxsize=2)
def _read_groups(listing: FileList) -> ImageGroups:
    attributes = _list_named(listing, "list_attr_celeba")
    if attributes is None:
        raise InputError(f"{listing.root} has no list_attr_celeba.txt or list_attr_celeba.csv.")
    lists = [name for name in (attributes, _list_named(listing, "list_eval_partition")) if name]
    paths = [listing.root / name for name in lists]
    key = digest(paths, [listing.marks[name] for name in lists])
    faces = {face[0]: face[1:] for face in remembered(f"celeba-{key}", lambda: _faces(*paths))}

    # The official download also has unaligned images, under the same names.
    images = [name for name in listing.images if "align" in name.lower()] or listing.images
    present: dict[str, str] = {}
    unlisted, repeated = [], []
    for name in images:
        number = _NUMBER.search(name)
        if not number or int(number[1]) not in faces:
            unlisted.append(name)
        elif present.setdefault(str(int(number[1])), name) != name:
            repeated.append(name)
    if not present:
        raise InputError(f"{listing.root} has none of CelebA's images, such as 000001.jpg.")

    files: dict[str, dict[GroupKey, list[str]]] = {
        s: {group: [] for group in _TITLES} for s in SPLITS
    }
    for face in scrambled(present):
        smiling, blond, partition = faces[int(face)]
        files[SPLITS[partition]][GroupKey(smiling, smiling == blond)].append(present[face])
    notes = partial_copy(CelebA.title, len(present), OFFICIAL_SIZE)
    notes += skipped(unlisted, "that the attribute list lacks")
    notes += skipped(repeated, "that repeat another's number")
    return ImageGroups(
        listing, _TITLES, files, notes, ("not smiling", "smiling"), ("not blond", "blond")
    )


def _list_named(listing: FileList, stem: str) -> str | None:
    for suffix in _LIST_SUFFIXES:
        for name in listing.marks:
            if name.lower().endswith(stem + suffix):
                return name
    return None


def _faces(attribute_list: Path, partition_list: Path | None = None) -> list[list[int]]:
    """For each face: its number, whether it smiles, whether it is blond, and its partition."""
    table = _table(attribute_list, ("Smiling", "Blond_Hair"))
    numbers = _numbers(table)
    switch = {"-1": 0, "0": 0, "1": 1}
    smiling, blond = (_codes(table, name, switch) for name in ("Smiling", "Blond_Hair"))
    partitions = {n: (n > LAST_TRAINING_IMAGE) + (n > LAST_VALIDATION_IMAGE) for n in numbers}
    if partition_list:
        table = _table(partition_list, ("partition",), unnamed=("image_id", "partition"))
        codes = _codes(table, "partition", {"0": 0, "1": 1, "2": 2})
        partitions |= zip(_numbers(table), codes, strict=True)
    return [[n, y, a, partitions[n]] for n, y, a in zip(numbers, smiling, blond, strict=True)]


def _table(path: Path, expected: tuple[str, ...], unnamed: tuple[str, ...] = ()) -> Table:
    from irm_core.tables import read_table

    source = _unzipped(path) if path.suffix.lower() == ".zip" else path
    return read_table(source, (*expected, *_FILE_COLUMNS), name=path.name, unnamed=unnamed)


def _unzipped(path: Path) -> bytes:
    import zipfile
    import zlib

    from irm_core.tables.limits import MAX_BYTES

    try:
        with zipfile.ZipFile(path) as archive:
            largest = max(archive.infolist(), key=lambda member: member.file_size)
            with archive.open(largest) as file:
                return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {path}: {error}.") from error


def _numbers(table: Table) -> list[int]:
    # The official list leaves its first column unnamed, and pandas may put an index before it.
    named_by_file = (name for name in table.names[:2] if "." in table.column(name).cells[0])
    column = table.column(table.find(*_FILE_COLUMNS) or next(named_by_file, table.names[0]))
    rows: dict[int, int] = {}
    for row, text in enumerate(column.texts()):
        number = re.fullmatch(r"(\d{1,6})\.0+", text) or _NUMBER.search(text)
        if not number:
            column.refuse(row, "which is not the name of a CelebA image, such as 000001.jpg.")
        if rows.setdefault(int(number[1]), row) != row:
            column.refuse(row, "which an earlier row lists too. Remove one of them.")
    return list(rows)


def _codes(table: Table, name: str, allowed: dict[str, int]) -> list[int]:
    return table.column(name).decoded(allowed, f"not one of {', '.join(allowed)}.")
