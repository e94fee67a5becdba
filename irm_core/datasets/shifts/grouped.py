"""Datasets whose images come with a label and an attribute."""

from abc import abstractmethod
from itertools import chain, zip_longest
from typing import Any, ClassVar

from irm_core.datasets.base import AGREE, DISAGREE, Contents, Sample, Task
from irm_core.datasets.images.arrangement import TEST, TRAIN, VALIDATION, Arrangement, Examples
from irm_core.datasets.images.photographs import Photographs, report_unreadable, some_of
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.shifts.groups import Groups, Request
from irm_core.models.kinds import Size
from irm_core.progress import Observer

_PARTS = {AGREE: True, DISAGREE: False}


class GroupedDataset(Photographs):
    usual_size: ClassVar[int | None] = None
    """The most images in a training environment, unless the config asks for more."""
    evaluated_per_group: ClassVar[int | None] = None

    @abstractmethod
    def groups(self, config: Task) -> Groups: ...

    def has_groups(self, config: Task) -> bool:
        return True

    def task(self, config: Task) -> dict[str, Any]:
        return {"train_betas": (0.1, 0.2), "label_noise": 0.0}

    def files_fingerprint(self, config: Task) -> str:
        return self.groups(config).fingerprint

    def environment_sizes(self, config: Task) -> list[int]:
        request = _request(self.groups(config), config)
        return [request.size(config.environment_size, self.usual_size)] * len(request.betas)

    def contents(self, config: Task) -> Contents:
        groups = self.groups(config)
        sizes = [f"{groups.titles[g]} ({len(names):,})" for g, names in groups.files[TRAIN].items()]
        summary = f"{len(groups.names):,} images. For training: {some_of(sizes, '; ')}."
        return Contents(summary, groups.notes)

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        groups = self.groups(config)
        samples = {}
        for part, agrees in _PARTS.items():
            by_label = [
                [(name, groups.titles[group]) for name in names[: 2 * count]]
                for group, names in groups.files[TRAIN].items()
                if group.agrees == agrees
            ]
            in_turn = filter(None, chain.from_iterable(zip_longest(*by_label)))
            samples[part] = self.read_samples(groups.listing.root, in_turn, count)
        return samples

    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        from irm_core.datasets.images.inspection import FilePictures, inspect

        # Of a large set, only the images that might be drawn are opened.
        in_reach = sum(self.environment_sizes(config)) if self.usual_size else None
        groups = self.groups(config).trimmed(in_reach, self.evaluated_per_group)
        hashes, unreadable = inspect(groups.listing, groups.names, observer)
        notes = groups.notes + report_unreadable(unreadable)
        groups = groups.without(unreadable)
        row_of = {name: row for row, name in enumerate(hashes)}

        def evaluated(split: str) -> dict[str, Examples]:
            return {
                part: [
                    (row_of[name], group.label)
                    for group, names in groups.files[split].items()
                    for name in names
                    if group.agrees == agrees
                ]
                for part, agrees in _PARTS.items()
            }

        request = _request(groups, config)
        images = request.size(config.environment_size, self.usual_size)
        notes += (f"Each training environment has {images:,} images.",)
        train = [
            [(row_of[name], label) for name, label in environment]
            for environment in _draw(request, images, config.seed)
        ]
        arrangement = Arrangement(
            train,
            evaluated(VALIDATION),
            evaluated(TEST),
            groups.classes,
            notes,
            label_names=groups.label_names,
            attribute_names=groups.attribute_names,
            attributes=[groups.attributes[name] for name in hashes] if groups.attributes else (),
            drawn_betas=request.drawn_betas(images),
        )
        return FilePictures(groups.listing.root, hashes, size, self.crop), arrangement


def _request(groups: Groups, config: Task) -> Request:
    return Request(groups, config.train_betas or (), config.label_noise or 0.0)


def _draw(request: Request, size: int, seed: int) -> list[list[tuple[str, int]]]:
    """Every seed deals out the same images, so that their features are computed once."""
    import torch

    from irm_core.common.randomness import generator

    source = generator(seed, "data")
    decks = {}
    for group, needed in request.demand(size).items():
        names = request.groups.files[TRAIN][group]
        decks[group] = [names[place] for place in torch.randperm(needed, generator=source).tolist()]
    return [
        [
            (decks[share.group].pop(), share.label)
            for share in request.shares(size, beta)
            for _ in range(share.images)
        ]
        for beta in request.betas
    ]
