"""Environments for any β where the attribute cannot be repainted: they are drawn from groups.

A group is the images of one label whose attribute agrees with it, or those whose attribute does
not. An environment has equally many of each label, and no image is in two environments.
"""

from __future__ import annotations

import dataclasses
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from irm_core.common import InputError
from irm_core.datasets.base import Task
from irm_core.datasets.images.arrangement import SPLITS, TRAIN
from irm_core.datasets.images.hashing import FileSet

T = TypeVar("T")


class GroupKey(NamedTuple):
    label: int
    agrees: bool


class Share(NamedTuple):
    """Images that an environment takes from a group, and the label that they get there."""

    group: GroupKey
    label: int
    images: int


@dataclass(frozen=True, eq=False)
class Groups(Generic[T]):
    """Of file names, or of a table's row numbers."""

    titles: dict[GroupKey, str]
    """Every group, in words."""
    files: dict[str, dict[GroupKey, list[T]]]
    """By split and group, scrambled."""
    notes: tuple[str, ...] = ()
    label_names: tuple[str, ...] = ()
    attribute_names: tuple[str, ...] = ()
    attributes: dict[T, int] | None = None
    """By file, unless attribute y agrees with label y and there are two of each."""
    noun: str = "image"

    def __post_init__(self) -> None:
        for split in SPLITS[1:]:
            for group, title in self.titles.items():
                if not self.files[split][group]:
                    raise InputError(
                        f"The group {title!r} has no {split} {self.noun}, so accuracy on it "
                        f"cannot be measured. Every label needs {self.noun}s with its usual "
                        "attribute and without."
                    )

    @property
    def classes(self) -> int:
        return len(self.titles) // 2

    @cached_property
    def names(self) -> list[T]:
        lists = (names for groups in self.files.values() for names in groups.values())
        return [name for names in lists for name in names]

    @cached_property
    def attribute_of(self) -> dict[T, int]:
        return self.attributes or {
            name: group.label if group.agrees else 1 - group.label
            for groups in self.files.values()
            for group, names in groups.items()
            for name in names
        }

    @property
    def sizes(self) -> list[int]:
        return [len(names) for groups in self.files.values() for names in groups.values()]


@dataclass(frozen=True, eq=False)
class ImageGroups(Groups[str], FileSet):
    @cached_property
    def fingerprint(self) -> str:
        attributes = self.attributes and list(map(self.attributes.__getitem__, self.names))
        cells = self.label_names, self.attribute_names, attributes
        return self._by_contents(self.names, self.sizes, cells)

    @cached_property
    def stamped_fingerprint(self) -> str:
        return self._by_size_and_time(self.sizes)

    @property
    def training(self) -> list[str]:
        return [name for names in self.files[TRAIN].values() for name in names]

    def keeping(self, kept: Callable[[str, list[str]], list[str]]) -> ImageGroups:
        """With the files that `kept` leaves of each group, given its split and its files."""
        files = {
            split: {group: kept(split, names) for group, names in groups.items()}
            for split, groups in self.files.items()
        }
        return dataclasses.replace(self, files=files)


@dataclass(frozen=True)
class Draw:
    """The training environments that a config asks of some groups."""

    groups: Groups[Any]
    betas: Sequence[float]
    label_noise: float

    @classmethod
    def of(cls, groups: Groups[Any], config: Task) -> Draw:
        # Only with two labels and two attributes does a flip turn agreeing into disagreeing.
        if config.label_noise and (groups.classes != 2 or len(groups.attribute_names) > 2):
            raise InputError(
                "Label noise needs exactly two labels and two attributes, and the table has more; "
                f"got {config.label_noise:g}."
            )
        return cls(groups, config.train_betas or (), config.label_noise or 0.0)

    def shares(self, size: int, beta: float) -> Iterator[Share]:
        classes = self.groups.classes
        for label in range(classes):
            count = size // classes + (label < size % classes)
            disagreeing = round(beta * count)
            for agrees, images in ((True, count - disagreeing), (False, disagreeing)):
                flipped = round(self.label_noise * images)
                yield Share(GroupKey(label, agrees), label, images - flipped)
                if flipped:  # the same attribute, on an image of the other label
                    yield Share(GroupKey(1 - label, not agrees), label, flipped)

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

    def demand(self, size: int) -> Counter[GroupKey]:
        needed: Counter[GroupKey] = Counter()
        for beta in self.betas:
            for share in self.shares(size, beta):
                needed[share.group] += share.images
        return needed

    def size(self, asked: int | None, at_most: int | None = None) -> int:
        """The size asked for, if the groups allow it. Unasked, the largest that they allow."""
        sizes = range(len(self.groups.names) + 2)
        largest = bisect_left(sizes, True, key=lambda size: bool(self.short_groups(size))) - 1
        least, noun = self.groups.classes, self.groups.noun
        size = asked or max(min(largest, at_most or largest), least)
        if size < least:
            raise InputError(
                f"An environment needs one {noun} of each of {least} labels; got {size}."
            )
        if size > largest:
            group = self.short_groups(size)[0]
            present = len(self.groups.files[TRAIN][group])
            betas = ", ".join(f"{beta:g}" for beta in self.betas)
            remedy = f"The largest environment size that works is {largest:,}."
            raise InputError(
                f"Environments of {size:,} {noun}s at β = {betas} "
                f"need {self.demand(size)[group]:,} training {noun}s of the group "
                f"{self.groups.titles[group]!r}, which has {present:,}. "
                + (remedy if largest >= least else "No environment size works with these β values.")
            )
        return size

    def short_groups(self, size: int) -> list[GroupKey]:
        """The groups that are too small for this size, the most overdrawn first."""
        needed, present = self.demand(size), self.groups.files[TRAIN]
        short = [group for group in needed if needed[group] > len(present[group])]
        return sorted(short, key=lambda group: len(present[group]) / needed[group])
