"""The user's own images: a tree of domains, or images with a metadata table."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from irm_core.datasets.base import Contents, Sample
from irm_core.datasets.domains import DomainDataset
from irm_core.datasets.grouped import GroupedDataset
from irm_core.datasets.listing import TABLE_SUFFIXES, Listing, stamp
from irm_core.datasets.photographs import Photographs, some_of
from irm_core.errors import InputError

if TYPE_CHECKING:
    from irm_core.config import RunConfig
    from irm_core.datasets.arrangement import Arrangement
    from irm_core.datasets.groups import Groups
    from irm_core.datasets.pictures import Pictures
    from irm_core.networks import Size
    from irm_core.progress import Observer


class _OwnImages(Photographs):
    name = "folder"
    title = "Your folder"
    invariant_feature = "the class"
    spurious_feature = "the domain, or the attribute in your table"
    source = "Your own images. Put them in the data folder, or give --data PATH."
    layout = (
        "DOMAIN/CLASS/IMAGE.jpg\n"
        "or images beside a metadata.csv, with columns file, label, attribute and optionally split"
    )
    folder_names = ("folder",)
    file_suffixes = (*TABLE_SUFFIXES, ".txt")
    image_size = (224, 224)

    def table_name(self, config: RunConfig, listing: Listing) -> str | None:
        """The file that was given, or else one called metadata in the root or just below it."""
        if (location := self.location(config)) != listing.root:
            return location.name
        for depth in (0, 1):
            found = [name for name in listing.tables if name.count("/") == depth]
            if len(found) > 1:
                raise InputError(
                    f"{listing.root} has several metadata tables: {some_of(found)}. "
                    "Give the one to use as the data path."
                )
            if found:
                return found[0]
        return None


class _OwnTree(_OwnImages, DomainDataset):
    pass


class _OwnTable(_OwnImages, GroupedDataset):
    def groups(self, config: RunConfig) -> Groups:
        from irm_core.datasets.metadata import read_metadata

        listing = self.listing(config)
        name = self.table_name(config, listing) or ""
        groups, can_flip_labels = read_metadata(listing, name, stamp(listing.root / name))
        if config.label_noise and not can_flip_labels:
            raise InputError(
                f"Label noise needs exactly two labels and two attributes, and {name} has more; "
                f"got {config.label_noise:g}."
            )
        return groups


class Folder(_OwnImages):
    """Looks at what is there, and hands each question to the dataset of that form."""

    def form(self, config: RunConfig) -> Photographs:
        return _OwnTable() if self.table_name(config, self.listing(config)) else _OwnTree()

    def _likely_form(self, config: RunConfig) -> Photographs:
        """A config can be made, and a stored run shown, while its data is away."""
        with contextlib.suppress(InputError):
            return self.form(config)
        return _OwnTable() if config.train_betas or config.environment_size else _OwnTree()

    def check(self, config: RunConfig) -> None:
        self._likely_form(config).check(config)

    def has_betas(self, config: RunConfig) -> bool:
        return self._likely_form(config).has_betas(config)

    def has_groups(self, config: RunConfig) -> bool:
        return self._likely_form(config).has_groups(config)

    def domains(self, config: RunConfig) -> list[str]:
        return self.form(config).domains(config)

    def task(self, config: RunConfig) -> dict[str, Any]:
        return self.form(config).task(config)

    def files_fingerprint(self, config: RunConfig) -> str:
        return self.form(config).files_fingerprint(config)

    def environment_sizes(self, config: RunConfig) -> list[int]:
        return self.form(config).environment_sizes(config)

    def contents(self, config: RunConfig) -> Contents:
        return self.form(config).contents(config)

    def samples(self, config: RunConfig, count: int) -> dict[str, list[Sample]]:
        return self.form(config).samples(config, count)

    def arrange(
        self, config: RunConfig, size: Size, observer: Observer
    ) -> tuple[Pictures, Arrangement]:
        return self.form(config).arrange(config, size, observer)
