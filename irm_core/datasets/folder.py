"""The user's own images: a tree of domains, or images with a metadata table."""

import contextlib
from typing import Any

from irm_core.common import InputError
from irm_core.common.files import stamp
from irm_core.datasets.base import Task
from irm_core.datasets.domains.dataset import DomainDataset
from irm_core.datasets.images.listing import TABLE_SUFFIXES, Listing
from irm_core.datasets.images.photographs import Photographs, some_of
from irm_core.datasets.shifts.grouped import GroupedDataset
from irm_core.datasets.shifts.groups import Groups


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

    def table_name(self, config: Task, listing: Listing) -> str | None:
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
    def groups(self, config: Task) -> Groups:
        from irm_core.datasets.shifts.metadata import read_metadata

        listing = self.listing(config)
        name = self.table_name(config, listing) or ""
        groups, can_flip_labels = read_metadata(
            listing, name, stamp(listing.root / name), config.encoding
        )
        if config.label_noise and not can_flip_labels:
            raise InputError(
                f"Label noise needs exactly two labels and two attributes, and {name} has more; "
                f"got {config.label_noise:g}."
            )
        return groups


def _of_form(name: str) -> Any:
    def ask(self: "Folder", config: Task, *rest: Any, **named: Any) -> Any:
        return getattr(self.form(config), name)(config, *rest, **named)

    return ask


class Folder(_OwnImages):
    """Looks at what is there, and hands each question to the dataset of that form."""

    def form(self, config: Task) -> Photographs:
        return _OwnTable() if self.table_name(config, self.listing(config)) else _OwnTree()

    def _likely_form(self, config: Task) -> Photographs:
        """A stored run can be shown while its data is away."""
        with contextlib.suppress(InputError):
            return self.form(config)
        return _OwnTable() if config.train_betas or config.environment_size else _OwnTree()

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
    files_fingerprint = _of_form("files_fingerprint")
    environment_sizes = _of_form("environment_sizes")
    contents = _of_form("contents")
    samples = _of_form("samples")
    arrange = _of_form("arrange")
