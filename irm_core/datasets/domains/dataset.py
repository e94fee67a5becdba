"""Datasets whose environments are natural domains: train on some, and evaluate on all."""

from typing import Any, ClassVar

from irm_core.datasets.base import Contents, Sample, Task
from irm_core.datasets.domains import holding_out
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.datasets.domains.tree import Labelled, Tree, read_tree
from irm_core.datasets.images.arrangement import TRAIN, Arrangement
from irm_core.datasets.images.photographs import (
    Photographs,
    partial_copy,
    report_unreadable,
    some_of,
)
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size
from irm_core.progress import Observer

__all__ = ["NO_DOMAIN", "DomainDataset"]


class DomainDataset(Photographs):
    image_size = (224, 224)
    layout = "DOMAIN/CLASS/IMAGE.jpg"

    known_domains: ClassVar[tuple[str, ...]] = ()
    official_size: ClassVar[int | None] = None

    def tree(self, config: Task) -> Tree:
        return read_tree(self.listing(config), self.known_domains)

    def has_betas(self, config: Task) -> bool:
        return False

    def domains(self, config: Task) -> list[str]:
        return list(self.tree(config).domains)

    def check(self, config: Task) -> None:
        super().check(config)
        holding_out.check(config)

    def task(self, config: Task) -> dict[str, Any]:
        values = holding_out.task(self.tree(config).splits, config)
        if config.preset == "quick" and self.network_of(config).frozen:
            values |= {"batch_size": 256, "steps": 400, "l2": 1e-3, "loss_gain": 1.0}
        return values

    def files_fingerprint(self, config: Task) -> str:
        return self.tree(config).fingerprint

    def stamped_fingerprint(self, config: Task) -> str:
        return self.tree(config).stamped_fingerprint

    def environment_sizes(self, config: Task) -> list[int]:
        return holding_out.sizes(self.tree(config).splits, config.held_out)

    def contents(self, config: Task) -> Contents:
        tree = self.tree(config)
        sizes = [f"{domain} ({len(files):,})" for domain, files in tree.domains.items()]
        summary = f"{len(tree.files):,} images of {len(tree.classes)} classes: {some_of(sizes)}."
        official = self.official_size or len(tree.files)
        return Contents(summary, partial_copy(self.title, len(tree.files), official) + tree.notes)

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        tree = self.tree(config)
        return {
            domain: self.read_samples(
                tree.listing.root,
                ((name, tree.classes[label]) for name, label in _class_by_class(splits[TRAIN])),
                count,
            )
            for domain, splits in tree.splits.items()
            if splits[TRAIN]
        }

    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        from irm_core.datasets.images.inspection import FilePictures, inspect

        tree = self.tree(config)
        hashes, unreadable = inspect(tree.listing, tree.files, observer)
        notes = self.contents(config).notes + report_unreadable(unreadable)
        tree = tree.without(unreadable)
        row_of = {name: row for row, name in enumerate(hashes)}
        arrangement = holding_out.arrangement(
            tree.splits,
            config.held_out,
            lambda file: (row_of[file[0]], file[1]),
            tree.classes,
            notes,
        )
        return FilePictures(tree.listing.root, hashes, size, self.crop), arrangement


def _class_by_class(files: Labelled) -> Labelled:
    """The first image of each class, then the second of each, and so on."""
    starts = {label: place for place, (_, label) in reversed(list(enumerate(files)))}
    order = sorted(range(len(files)), key=lambda place: place - starts[files[place][1]])
    return [files[place] for place in order]
