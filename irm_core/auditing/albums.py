"""The pictures that a table's rows name: in a folder, or among a stored run's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from irm_core.common import InputError, checks
from irm_core.datasets.images.contrast import range_of
from irm_core.datasets.images.hashing import hashes_of
from irm_core.datasets.images.inspection import FilePictures
from irm_core.datasets.images.listing import is_image, list_files
from irm_core.datasets.images.photographs import some_of
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.shifts.metadata import FileFinder
from irm_core.progress import Observer
from irm_core.tables import Column, Table, roles

# As a folder's own, so that training and scans share their features.
_SIZE = (224, 224)


@dataclass(frozen=True, eq=False)
class Album:
    source: str
    pictures: Pictures
    places: Mapping[str, int]
    """Among the pictures, by the name that a table gives. A missing picture has none."""
    table: Table | None = None
    """A run's has a row for each picture, also for those that it trained on."""


def file_column(table: Table) -> Column:
    """The one with a usual name, or else the first that starts with a picture's name."""
    named = (name for name in table.names if is_image(table.column(name).texts_or_empty()[0]))
    if not (name := table.find(*roles.FILE_OR_ID) or next(named, None)):
        raise table.no_column("'file'", "Add one that names each row's picture.")
    return table.column(name)


def of_folder(root: Path, table: Table, scanned: Table, observer: Observer) -> Album:
    """Pictures of more than 8 bits are read in the range of the `scanned` rows' pictures."""
    listing, column = list_files(root), file_column(table)
    finder, texts = FileFinder(listing, ""), column.texts_or_empty()
    files = {}
    for text in filter(None, dict.fromkeys(texts)):
        found = finder.matches(text)
        if len(found) > 1:
            column.refuse(
                texts.index(text), f"which could be any of {some_of(found)}. Give its path."
            )
        if found:
            files[text] = found[0]
    if not files:
        raise InputError(
            f"None of the files in column {checks.shown(column.name)} of {table.source}, such as "
            f"{checks.shown(texts[0])}, is under {root}. Choose their folder (--images FOLDER)."
        )
    hashes = hashes_of(listing, list(dict.fromkeys(files.values())))
    own = [files[text] for text in file_column(scanned).texts_or_empty() if text in files]
    pictures = FilePictures(root, hashes, _SIZE, False, range_of(root, hashes, own, observer))
    place = {name: at for at, name in enumerate(hashes)}
    return Album(str(root), pictures, {text: place[name] for text, name in files.items()})
