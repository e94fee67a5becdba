"""The user's own images: a tree of domains, or images with a metadata table."""

from __future__ import annotations

import contextlib
from typing import Any, ClassVar

from irm_core.common import InputError
from irm_core.common.errors import ChoiceNeeded
from irm_core.common.files import mark
from irm_core.datasets.base import COLUMN_FIELDS, Task
from irm_core.datasets.domains.dataset import DomainDataset
from irm_core.datasets.domains.tree import read_tree
from irm_core.datasets.images.listing import TABLE_SUFFIXES, FileList
from irm_core.datasets.images.photographs import Photographs, some_of
from irm_core.datasets.shifts.grouped import GroupedDataset
from irm_core.datasets.shifts.groups import ImageGroups

_OF_A_TABLE = (*COLUMN_FIELDS, "unit", "skip_incomplete", "sheet")


class _OwnImages(Photographs):
    name = "folder"
    title = "Your folder"
    invariant_feature = "the class"
    spurious_feature = "the domain, or the attribute in your table"
    source = "Your own images. Put them in the data folder (--data PATH)."
    layout = (
        "DOMAIN/CLASS/IMAGE.jpg\n"
        "or images beside a metadata.csv, with columns file, label, attribute or domain, "
        "and optionally split"
    )
    options: ClassVar[tuple[str, ...]] = (*_OF_A_TABLE, "levels", "whole_split", "augment")
    folder_names = ("folder",)
    file_suffixes = (*TABLE_SUFFIXES, ".txt", ".parquet", ".jsonl")
    image_size = (224, 224)

    def table_name(self, config: Task, listing: FileList) -> str | None:
        """The file that was given, or else the one called metadata."""
        if (location := self.location(config)) != listing.root:
            return location.name
        if len(listing.tables) > 1:
            raise ChoiceNeeded(
                f"{listing.root} has several metadata tables: {some_of(listing.tables)}. "
                "Choose the one to use (--data FILE)."
            )
        return next(iter(listing.tables), None)

    def found(self, config: Task) -> Any:
        """A Tree or ImageGroups, as the files turn out."""
        from irm_core.datasets.labelling import Reading
        from irm_core.datasets.shifts import layouts
        from irm_core.datasets.shifts.metadata import read_metadata

        listing = self.listing(config)
        name = None if config.levels else self.table_name(config, listing)
        if name and not layouts.is_list(listing, name):
            return read_metadata(listing, name, mark(listing.root / name), Reading.of(config))
        if given := [field for field in _OF_A_TABLE if getattr(config, field)]:
            raise InputError(
                f"--{given[0].replace('_', '-')} is for a table with a header, and "
                f"{self.location(config)} is read without one."
            )
        if config.levels:
            return layouts.from_levels(listing, config.levels)
        lists = tuple(layouts.lists_in(listing))
        if name:
            return layouts.from_lists(listing, lists if name in lists else (name,), config.encoding)
        try:
            return read_tree(listing)
        except InputError:
            if not (lists and layouts.is_list(listing, lists[0])):
                raise
        return layouts.from_lists(listing, lists, config.encoding)


class _OwnTree(_OwnImages, DomainDataset):
    """Images in domains."""


class _OwnTable(_OwnImages, GroupedDataset):
    """Images with an attribute."""


def _of_form(name: str) -> Any:
    def ask(self: Folder, config: Task, *rest: Any, **named: Any) -> Any:
        return getattr(self.form(config), name)(config, *rest, **named)

    return ask


class Folder(_OwnImages):
    """Looks at what is there, and hands each question to the dataset of that form."""

    def form(self, config: Task) -> Photographs:
        return _OwnTable() if isinstance(self.found(config), ImageGroups) else _OwnTree()

    def _likely_form(self, config: Task) -> Photographs:
        """A stored run can be shown while its data is away."""
        with contextlib.suppress(InputError):
            return self.form(config)
        has_groups = config.train_betas or config.environment_size or config.attribute
        return _OwnTable() if has_groups else _OwnTree()

    def check(self, config: Task) -> None:
        """The rest is checked when the config is resolved, since making one reads no files."""
        self.check_network(config)

    def has_betas(self, config: Task) -> bool:
        return self._likely_form(config).has_betas(config)

    def has_groups(self, config: Task) -> bool:
        return self._likely_form(config).has_groups(config)

    def task(self, config: Task) -> dict[str, Any]:
        form = self.form(config)
        form.check(config)
        return form.task(config)

    domains = _of_form("domains")
    environment_sizes = _of_form("environment_sizes")
    contents = _of_form("contents")
    samples = _of_form("samples")
    arrange = _of_form("arrange")
