"""CIFAR-MNIST (Shah et al. 2020; Lin et al. 2022): an automobile or a truck, under a 0 or a 1."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irm_core.common.lazy import np
from irm_core.datasets.base import Contents, Pixels, Task
from irm_core.datasets.images.photographs import partial_copy
from irm_core.datasets.shifts.painted import PaintedDataset
from irm_core.datasets.sources.cifar import Copy, find_copy
from irm_core.progress import Observer

if TYPE_CHECKING:
    from irm_core.datasets.shifts.originals import Originals


OFFICIAL_SIZE = 12_000


class CifarMnist(PaintedDataset):
    name = "cifar-mnist"
    title = "CIFAR-MNIST"
    invariant_feature = "the vehicle"
    spurious_feature = "the digit above it"
    shortcut_name = "the digit"
    source = (
        "CIFAR-10, Krizhevsky 2009: https://www.cs.toronto.edu/~kriz/cifar.html. "
        "IRM Lab can download it for you."
    )
    layout = (
        "cifar-10-binary.tar.gz (or cifar-10-python.tar.gz)\n"
        "or data_batch_1 … data_batch_5 and test_batch, with or without .bin\n"
        "or train/automobile/, train/truck/, test/automobile/ and test/truck/"
    )

    folder_names = ("cifar-10", "cifar10", "cifar-10-batches-bin", "cifar-10-batches-py")
    file_suffixes = (".tar.gz", ".tgz", ".tar")
    image_size = (64, 32)
    label_names = ("automobile", "truck")
    attribute_names = ("0", "1")
    label_noise = 0.1

    def found(self, config: Task) -> Copy:
        return find_copy(self.listing(config))

    def training_images(self, config: Task) -> int:
        return self.found(config).training_images

    def contents(self, config: Task) -> Contents:
        images = self.found(config).images
        if not images:
            return Contents("CIFAR-10's batches.")
        notes = partial_copy("CIFAR-10", len(images), OFFICIAL_SIZE, "automobiles and trucks")
        if images[0][0].lower().endswith((".jpg", ".jpeg")):
            notes += ("A stand-in for CIFAR-10: its images were compressed as JPEG.",)
        return Contents(f"{len(images):,} automobiles and trucks, in class folders.", notes)

    def read(self, config: Task, observer: Observer, limit: int | None = None) -> Originals:
        from irm_core.datasets.sources.cifar_reading import read_copy

        return read_copy(self.found(config), observer, limit)

    def paint(self, original: Pixels, attribute: int) -> Pixels:
        return np.concatenate([original[:, :, [3 + attribute] * 3], original[:, :, :3]])
