"""Datasets whose images come with a label and an attribute."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

from irm_core.datasets.base import Contents, Sample, Task
from irm_core.datasets.images.arrangement import SPLITS, TRAIN, Arrangement, in_turn
from irm_core.datasets.images.photographs import Photographs, report_unreadable, with_counts
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.shifts import training_sets
from irm_core.datasets.shifts.groups import ImageGroups
from irm_core.models.kinds import Size
from irm_core.progress import Observer


class GroupedDataset(Photographs):
    options: ClassVar[tuple[str, ...]] = ("augment", "whole_split")
    usual_size: ClassVar[int | None] = None
    """The most images in a training environment, unless the config asks for more."""
    evaluated_per_group: ClassVar[int | None] = None

    @abstractmethod
    def found(self, config: Task) -> ImageGroups: ...

    def has_groups(self, config: Task) -> bool:
        return True

    def task(self, config: Task) -> dict[str, Any]:
        if config.whole_split:
            return training_sets.whole_task(self.found(config), config)
        return training_sets.DRAWN_TASK

    def environment_sizes(self, config: Task) -> list[int]:
        return training_sets.sizes(self.found(config), config, self.usual_size)

    def contents(self, config: Task) -> Contents:
        groups = self.found(config)
        sizes = [(groups.titles[group], len(own)) for group, own in groups.files[TRAIN].items()]
        summary = f"{len(groups.names):,} images in {len(sizes)} groups. "
        return Contents(f"{summary}For training: {with_counts(sizes, '; ')}.", groups.notes)

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        groups = self.found(config)
        parts = {}
        for part, agrees in training_sets.PARTS.items():
            by_label = [
                [(name, groups.titles[group]) for name in names[: 2 * count]]
                for group, names in groups.files[TRAIN].items()
                if group.agrees == agrees
            ]
            parts[part] = in_turn(by_label)
        return self.read_samples(groups.listing, groups.training, parts, count)

    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        from irm_core.datasets.images.inspection import inspect

        # Of a large set, only the images that might be drawn are opened.
        in_reach = sum(self.environment_sizes(config)) if self.usual_size else None
        most = dict.fromkeys(SPLITS, self.evaluated_per_group) | {TRAIN: in_reach}
        groups = self.found(config).keeping(lambda split, names: names[: most[split]])
        hashes, unreadable = inspect(groups.listing, groups.names, observer)
        notes = groups.notes + report_unreadable(unreadable)
        groups = groups.keeping(lambda _, names: [name for name in names if name in hashes])
        root = groups.listing.root
        pictures, contrast = self.pictures_of(root, hashes, groups.training, size, observer)
        notes += contrast
        row_of = {name: row for row, name in enumerate(hashes)}
        attributes = [groups.attribute_of[name] for name in hashes]
        arrangement = training_sets.arrangement(
            groups, config, row_of.__getitem__, attributes, notes, self.usual_size
        )
        return pictures, replace(arrangement, units=groups.units_of(hashes))
