"""Environments for any β where the attribute cannot be repainted: they are drawn from groups.

A group is the images of one label whose attribute agrees with it, or those whose attribute does
not. An environment has equally many of each label, and no image is in two environments.
"""

from __future__ import annotations

import dataclasses
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from irm_core.common import InputError
from irm_core.datasets.caching import digest
from irm_core.datasets.images.arrangement import SPLITS, TRAIN
from irm_core.datasets.images.listing import Listing


class Group(NamedTuple):
    label: int
    agrees: bool


class Share(NamedTuple):
    """Images that an environment takes from a group, and the label that they get there."""

    group: Group
    label: int
    images: int


@dataclass(frozen=True, eq=False)
class Groups:
    listing: Listing
    titles: dict[Group, str]
    """Every group, in words."""
    files: dict[str, dict[Group, list[str]]]
    """By split and group, scrambled."""
    notes: tuple[str, ...] = ()
    label_names: tuple[str, ...] = ()
    attribute_names: tuple[str, ...] = ()
    attributes: dict[str, int] | None = None
    """By file, unless attribute y agrees with label y and there are two of each."""

    def __post_init__(self) -> None:
        for split in SPLITS[1:]:
            for group, title in self.titles.items():
                if not self.files[split][group]:
                    raise InputError(
                        f"The group {title!r} has no {split} image, so accuracy on it cannot be "
                        "measured. Every label needs images with its usual attribute and without."
                    )

    @property
    def classes(self) -> int:
        return len(self.titles) // 2

    @cached_property
    def names(self) -> list[str]:
        lists = (names for groups in self.files.values() for names in groups.values())
        return [name for names in lists for name in names]

    @cached_property
    def fingerprint(self) -> str:
        sizes = [len(names) for groups in self.files.values() for names in groups.values()]
        stamps = [(name.rpartition("/")[2], self.listing.stamps[name]) for name in self.names]
        return digest(sizes, stamps)

    def trimmed(self, training: int | None, evaluation: int | None) -> Groups:
        """With at most this many images in each group."""
        files = {
            split: {
                g: names[: training if split == TRAIN else evaluation] for g, names in of.items()
            }
            for split, of in self.files.items()
        }
        return dataclasses.replace(self, files=files)

    def without(self, unwanted: Collection[str]) -> Groups:
        files = {
            split: {g: [name for name in names if name not in unwanted] for g, names in of.items()}
            for split, of in self.files.items()
        }
        return dataclasses.replace(self, files=files)


@dataclass(frozen=True)
class Request:
    """The training environments that a config asks of some groups."""

    groups: Groups
    betas: Sequence[float]
    label_noise: float

    def shares(self, size: int, beta: float) -> Iterator[Share]:
        classes = self.groups.classes
        for label in range(classes):
            count = size // classes + (label < size % classes)
            disagreeing = round(beta * count)
            for agrees, images in ((True, count - disagreeing), (False, disagreeing)):
                flipped = round(self.label_noise * images)
                yield Share(Group(label, agrees), label, images - flipped)
                if flipped:  # the same attribute, on an image of the other label
                    yield Share(Group(1 - label, not agrees), label, flipped)

    def drawn_betas(self, size: int) -> tuple[float, ...]:
        """A flipped label comes with an image whose group is on the other side."""
        return tuple(
            sum(
                s.images
                for s in self.shares(size, beta)
                if s.group.agrees != (s.label == s.group.label)
            )
            / size
            for beta in self.betas
        )

    def demand(self, size: int) -> Counter[Group]:
        needed: Counter[Group] = Counter()
        for beta in self.betas:
            for share in self.shares(size, beta):
                needed[share.group] += share.images
        return needed

    def size(self, asked: int | None, at_most: int | None = None) -> int:
        """The size asked for, if the groups allow it. Unasked, the largest that they allow."""
        sizes = range(len(self.groups.names) + 2)
        largest = bisect_left(sizes, True, key=lambda size: bool(self.short_groups(size))) - 1
        least = self.groups.classes
        size = asked or max(min(largest, at_most or largest), least)
        if size < least:
            raise InputError(
                f"An environment needs an image of each of {least} labels; got {size}."
            )
        if size > largest:
            group = self.short_groups(size)[0]
            present = len(self.groups.files[TRAIN][group])
            remedy = f"The largest environment size that works is {largest:,}."
            raise InputError(
                f"Environments of {size:,} images at β = {', '.join(f'{b:g}' for b in self.betas)} "
                f"need {self.demand(size)[group]:,} training images of the group "
                f"{self.groups.titles[group]!r}, which has {present:,}. "
                + (remedy if largest >= least else "No environment size works with these β values.")
            )
        return size

    def short_groups(self, size: int) -> list[Group]:
        """The groups that are too small for this size, the most overdrawn first."""
        needed, present = self.demand(size), self.groups.files[TRAIN]
        short = [group for group in needed if needed[group] > len(present[group])]
        return sorted(short, key=lambda group: len(present[group]) / needed[group])
