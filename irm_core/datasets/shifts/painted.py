"""Datasets of two classes whose attribute is painted on, so that any β can be made exactly."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from irm_core.common import InputError
from irm_core.common.lazy import torch
from irm_core.datasets.base import AGREE, DISAGREE, Pixels, Sample, Task
from irm_core.datasets.caching import prepared_folder
from irm_core.datasets.images.arrangement import Arrangement, Examples, in_turn
from irm_core.datasets.images.photographs import Photographs, report_unreadable
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.shifts.colouring import dealt_environments
from irm_core.models.kinds import Size
from irm_core.progress import Observer, ignore

if TYPE_CHECKING:
    from irm_core.datasets.shifts.originals import Originals


VALIDATION_SHARE = 0.1
LEAST_EVALUATED = 2


class PaintedDataset(Photographs):
    label_names: ClassVar[tuple[str, str]]
    attribute_names: ClassVar[tuple[str, str]]
    label_noise: ClassVar[float]

    @abstractmethod
    def training_images(self, config: Task) -> int:
        """How many there are for training and validation together."""

    @abstractmethod
    def read(self, config: Task, observer: Observer, limit: int | None = None) -> Originals:
        """The images before painting. With a limit, no more than that of each label is needed."""

    @abstractmethod
    def paint(self, original: Pixels, attribute: int) -> Pixels: ...

    def task(self, config: Task) -> dict[str, Any]:
        return {"train_betas": (0.001, 0.3), "label_noise": self.label_noise}

    def environment_sizes(self, config: Task) -> list[int]:
        images, count = self.training_images(config), len(config.train_betas or ())
        trained_on = self._training_part(images, count)
        return [len(range(first, trained_on, count)) for first in range(count)]

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        originals = self.read(config, ignore, limit=count)
        labels = originals.labels[: originals.first_test_row]
        by_label = ([row for row, own in enumerate(labels) if own == label] for label in (0, 1))
        rows = list(in_turn(by_label))[:count]

        def painted(row: int, agrees: bool) -> Sample:
            label = labels[row]
            attribute = label if agrees else 1 - label
            caption = f"{self.label_names[label]}, {self.attribute_names[attribute]}"
            return Sample(self.paint(originals.images[row], attribute), caption)

        return {
            AGREE: [painted(row, True) for row in rows],
            DISAGREE: [painted(row, False) for row in rows],
        }

    def arrange(self, config: Task, size: Size, observer: Observer) -> tuple[Pictures, Arrangement]:
        from irm_core.datasets.shifts.originals import PaintedPictures, cached_originals

        path = prepared_folder() / f"{self.name}-{self.revision}-{self.files_fingerprint(config)}"
        originals = cached_originals(path, lambda: self.read(config, observer))
        notes = self.contents(config).notes + report_unreadable(originals.unreadable)
        labels, first_test = originals.labels, originals.first_test_row
        trained_on = self._training_part(first_test, len(config.train_betas or ()))
        if len(labels) - first_test < LEAST_EVALUATED or len(set(labels[:trained_on])) < 2:
            raise InputError(
                f"{self.title} at {self.location(config)} is too small: it needs training images "
                f"of both labels, and at least {LEAST_EVALUATED} test images."
            )

        def both_ways(rows: range) -> dict[str, Examples]:
            return {
                AGREE: [(2 * row + labels[row], labels[row]) for row in rows],
                DISAGREE: [(2 * row + 1 - labels[row], labels[row]) for row in rows],
            }

        train = [
            list(zip((2 * rows + attributes).tolist(), noisy.tolist(), strict=True))
            for rows, attributes, noisy in dealt_environments(
                torch.tensor(labels[:trained_on]), config
            )
        ]
        validation, test = range(trained_on, first_test), range(first_test, len(labels))
        arrangement = Arrangement(
            train,
            both_ways(validation),
            both_ways(test),
            self.label_names,
            notes,
            repainted=True,
            attribute_names=self.attribute_names,
            attributes=[0, 1] * len(labels),
        )
        return PaintedPictures(originals.images, self.paint, size), arrangement

    def _training_part(self, images: int, environments: int) -> int:
        """The images after this many are the validation images, for every seed."""
        trained_on = images - max(LEAST_EVALUATED, round(VALIDATION_SHARE * images))
        if trained_on < environments:
            raise InputError(
                f"This copy of {self.title} has {images} usable training images. {environments} "
                f"environments and validation need at least {environments + LEAST_EVALUATED}."
            )
        return trained_on
