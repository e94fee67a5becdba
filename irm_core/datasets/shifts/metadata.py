"""A user's table of image files, as groups if it has an attribute, or as a tree of domains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from irm_core.common import InputError, checks
from irm_core.datasets.domains.tree import Labelled, Tree, name_key
from irm_core.datasets.images.arrangement import FOLDER_SPLITS, TRAIN, scrambled
from irm_core.datasets.images.listing import FileList
from irm_core.datasets.images.photographs import skipped, some_of
from irm_core.datasets.labelling import Labelling, Reading, read_labelling
from irm_core.datasets.shifts.groups import ImageGroups
from irm_core.datasets.shifts.pairing import grouping
from irm_core.tables import Column, Table, listed, read_table, roles

Metadata = ImageGroups | Tree


@lru_cache(maxsize=4)
def read_metadata(listing: FileList, name: str, _mark: str, reading: Reading) -> Metadata:
    """The table at `name` in the listing. Its files are looked for in that listing alone."""
    expected = (*roles.FILE_OR_ID, *reading.expected())
    table = read_table(
        listing.root / name, expected, encoding=reading.encoding, sheet=reading.sheet
    )
    return from_table(listing, table, reading, name.removesuffix(name.rpartition("/")[2]))


def from_table(
    listing: FileList,
    table: Table,
    reading: Reading,
    folder: str = "",
    least_domains: int = 2,
    *,
    split_folders: bool = True,
) -> Metadata:
    """`folder` is where the table's paths start."""
    table, labelling = read_labelling(table, reading, roles.OF_IMAGES, least_domains)
    finder = FileFinder(listing, folder)
    column, guess = _file_column(table, finder, labelling.columns.values())
    found, file_notes = _rows(finder, listing.root, column, labelling)
    if split_folders and not labelling.splits:
        labelling = _split_by_folders(labelling, found, folder)
    labelling = labelling.split_by_unit()
    people = labelling.units
    units = {file: int(people.codes[row]) for file, row in found.items()} if people else {}
    own_names = {file.removeprefix(folder): file for file in found}
    rows = {own_names[name]: found[own_names[name]] for name in scrambled(own_names)}
    notes = labelling.notes + guess + file_notes
    if labelling.has_domains:
        return replace(_tree(listing, folder, labelling, rows, notes), units=units)
    groups = grouping(labelling, rows, "image")
    return ImageGroups(listing, units=units, **vars(replace(groups, notes=notes + groups.notes)))


def _split_by_folders(labelling: Labelling, rows: dict[str, int], top: str) -> Labelling:
    """Only if every file is in such a folder, since a class may be called train or valid too."""
    splits = {}
    for file, row in rows.items():
        folders = file.removeprefix(top).lower().split("/")
        if not (named := [FOLDER_SPLITS[name] for name in folders if name in FOLDER_SPLITS]):
            return labelling
        splits[row] = named[0]
    if not {TRAIN} < set(splits.values()):
        return labelling
    by_row = [splits.get(row, TRAIN) for row in range(len(labelling.labels.codes))]
    notes = (*labelling.notes, "The table has no split column, so the folders give the split.")
    return replace(labelling, splits=by_row, notes=notes)


def _tree(
    listing: FileList, top: str, labelling: Labelling, rows: dict[str, int], notes: tuple[str, ...]
) -> Tree:
    labels, codes = labelling.labels.codes.tolist(), labelling.groups.codes.tolist()
    domains: dict[str, Labelled] = {name: [] for name in labelling.groups.names}
    for file in sorted(rows, key=lambda file: labels[rows[file]]):
        domains[labelling.groups.names[codes[rows[file]]]].append((file, labels[rows[file]]))
    splits = labelling.splits
    marks = {file: splits[row] for file, row in rows.items()} if splits else {}
    return Tree(listing, top, labelling.labels.names, domains, notes, marks)


def _file_column(
    table: Table, finder: FileFinder, taken: Collection[str]
) -> tuple[Column, tuple[str, ...]]:
    """The one with a usual name, or else the only one that names images, with a note."""

    def names_images(column: Column) -> bool:
        return any(map(finder.matches, filter(None, column.texts_or_empty())))

    if (usual := table.find(*roles.FILE_OR_ID)) and names_images(table.column(usual)):
        return table.column(usual), ()
    # An age of 34 does not name 34.jpg.
    free = (table.column(name) for name in dict.fromkeys(table.names) if name not in taken)
    match [own.name for own in free if not own.is_mostly_numbers() and names_images(own)]:
        case [name]:
            return table.column(name), (f"Column {checks.shown(name)} names the images.",)
        case [] if usual:
            return table.column(usual), ()
        case []:
            raise table.no_column("that names its images", "If one does, rename it to file.")
        case several:
            raise InputError(
                f"Several columns of {table.source} name images: {listed(several)}. "
                "Rename the one to train on to file."
            )


def _rows(
    finder: FileFinder, root: Path, column: Column, labelling: Labelling
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The rows by their file's name in the listing, and notes on those that are left out."""

    def values(row: int) -> tuple[object, ...]:
        split = labelling.splits and labelling.splits[row]
        return labelling.labels.codes[row], labelling.groups.codes[row], split

    rows: dict[str, int] = {}
    absent, repeated = [], []
    for row, text in enumerate(column.texts()):
        match finder.matches(text):
            case []:
                absent.append(text)
            case [file] if file not in rows:
                rows[file] = row
            case [file] if values(rows[file]) == values(row):
                repeated.append(text)
            case [_]:
                column.refuse(row, "which an earlier row lists with other values. Remove one.")
            case several:
                column.refuse(row, f"which could be any of {some_of(several)}. Give its path.")
    if not rows:
        raise InputError(
            f"None of the files in {column.table.source}, such as {absent[0]!r}, is under "
            f"{root}. The images must be in the table's folder or below it."
        )
    notes = skipped(absent, "that the table lists but the folder lacks")
    return rows, notes + skipped(repeated, "listed a second time")


class FileFinder:
    """Tables are written on other machines, with other slashes, cases and leading folders.

    Many give an image's id, which is its name without the extension.
    """

    def __init__(self, listing: FileList, folder: str) -> None:
        self._files, self._folder = listing.marks, folder
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        for name in listing.images:
            path = name_key(name.removeprefix(folder))
            for form in (path, path.rpartition(".")[0]):
                self._by_path[form].append(name)
                for ending in _endings(form.split("/")):
                    self._by_ending[ending].append(name)
        self._top_folders = {path.partition("/")[0] for path in self._by_path if "/" in path}

    def matches(self, text: str) -> list[str]:
        if self._folder + text in self._files:
            return [self._folder + text]
        parts = [part for part in name_key(text).replace("\\", "/").split("/") if part != "."]
        # A path that starts in one of our folders has no foreign start to drop.
        is_local = not parts or parts[0] in self._top_folders
        tried = _endings(parts)[:1] if is_local else _endings(parts)
        whole = (self._by_path[ending] for ending in tried if ending in self._by_path)
        return next(whole, None) or self._by_ending.get("/".join(parts), [])


def _endings(parts: Sequence[str]) -> list[str]:
    return ["/".join(parts[start:]) for start in range(len(parts))]
