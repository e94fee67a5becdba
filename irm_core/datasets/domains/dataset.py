"""Datasets whose environments are natural domains: train on some, and evaluate on all."""

from collections import Counter
from itertools import groupby
from typing import Any, ClassVar

from irm_core.common import plurals
from irm_core.datasets.base import Contents, Sample, Task
from irm_core.datasets.domains import holding_out
from irm_core.datasets.domains.tree import Tree, read_tree
from irm_core.datasets.images.arrangement import TRAIN, Arrangement, in_turn
from irm_core.datasets.images.photographs import (
    Photographs,
    partial_copy,
    report_unreadable,
    with_counts,
)
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.kinds import Size
from irm_core.progress import Observer


class DomainDataset(Photographs):
    image_size = (224, 224)
    layout = "DOMAIN/CLASS/IMAGE.jpg"

    known_domains: ClassVar[tuple[str, ...]] = ()
    official_size: ClassVar[int | None] = None

    def found(self, config: Task) -> Tree:
        return read_tree(self.listing(config), self.known_domains)

    def has_betas(self, config: Task) -> bool:
        return False

    def domains(self, config: Task) -> list[str]:
        return list(self.found(config).domains)

    def check(self, config: Task) -> None:
        super().check(config)
        holding_out.check(config)

    def task(self, config: Task) -> dict[str, Any]:
        values = holding_out.task(self.found(config).splits, config)
        if config.base_preset == "quick" and self.network_of(config).frozen:
            values |= {"batch_size": 256, "steps": 400, "l2": 1e-3, "loss_gain": 1.0}
        return values

    def environment_sizes(self, config: Task) -> list[int]:
        return holding_out.sizes(self.found(config).splits, config.held_out)

    def contents(self, config: Task) -> Contents:
        tree = self.found(config)
        labels = Counter(label for files in tree.domains.values() for _, label in files)
        classes = with_counts((name, labels[label]) for label, name in enumerate(tree.classes))
        domains = with_counts((name, len(files)) for name, files in tree.domains.items())
        summary = (
            f"{len(tree.names):,} images of {len(tree.classes)} classes: {classes}. "
            f"{plurals.count(len(tree.domains), 'domain')}: {domains}."
        )
        official = self.official_size or len(tree.names)
        notes = partial_copy(self.title, len(tree.names), official) + tree.split_notes + tree.notes
        return Contents(summary, notes)

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        tree, parts = self.found(config), {}
        for domain, splits in tree.splits.items():
            classes = groupby(splits[TRAIN], lambda file: tree.classes[file[1]])
            if captions := [[(name, title) for name, _ in files] for title, files in classes]:
                parts[domain] = in_turn(captions)
        training = tree.training(config.held_out or holding_out.usual_held_out(tree.splits))
        return self.read_samples(tree.listing, training, parts, count)

    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        from irm_core.datasets.images.inspection import inspect

        tree = self.found(config)
        hashes, unreadable = inspect(tree.listing, tree.names, observer)
        notes = self.contents(config).notes + report_unreadable(unreadable)
        tree = tree.without(unreadable)
        training = tree.training(config.held_out)
        pictures, contrast = self.pictures_of(tree.listing.root, hashes, training, size, observer)
        notes += contrast
        row_of = {name: row for row, name in enumerate(hashes)}
        arrangement = holding_out.arrangement(
            tree.splits,
            config.held_out,
            lambda file: (row_of[file[0]], file[1]),
            tree.classes,
            notes,
            tree.units_of(hashes),
        )
        return pictures, arrangement
