"""Grey 14×14 images that ship with the package, and are coloured to make a shortcut."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from irm_core.datasets.base import Dataset
from irm_core.errors import InputError
from irm_core.paths import ASSETS

if TYPE_CHECKING:
    import numpy as np
    import torch
    from numpy.typing import NDArray

    from irm_core.config import RunConfig
    from irm_core.datasets.environments import Data
    from irm_core.progress import Observer

    Images = tuple[NDArray[np.uint8], NDArray[np.int64]]


class BundledDataset(Dataset):
    networks = ("mlp",)
    colour_is_channel = True

    file: ClassVar[str]
    label_of_class: ClassVar[tuple[int, ...]]
    """For each original class: label 0, label 1, or -1 to leave it out."""
    label_names: ClassVar[tuple[str, str]]
    training_size: ClassVar[int]
    """The official training images after these are the validation images, for every seed."""

    def defaults(self, config: RunConfig) -> dict[str, Any]:
        return {"network": self.networks[0], "train_betas": (0.1, 0.2), "label_noise": 0.25}

    def check(self, config: RunConfig) -> None:
        super().check(config)
        if config.data is not None:
            raise InputError(f"{self.name} is bundled and takes no data path; got {config.data}.")

    def fingerprint(self, config: RunConfig) -> str:
        return _file_hash(self.file)

    def environment_sizes(self, config: RunConfig) -> list[int]:
        count = len(config.train_betas or ())
        return [len(range(first, self.training_size, count)) for first in range(count)]

    def images(self, split: str) -> Images:
        """Grey images and their clean labels, for "train", "validation" or "test"."""
        if split == "test":
            return _read(self.file, "test", self.label_of_class)
        images, labels = _read(self.file, "train", self.label_of_class)
        rows = slice(self.training_size) if split == "train" else slice(self.training_size, None)
        return images[rows], labels[rows]

    def load(self, config: RunConfig, device: torch.device, observer: Observer) -> Data:
        from irm_core.datasets import colouring
        from irm_core.datasets.environments import Data

        noise = config.label_noise or 0.0
        return Data(
            train=colouring.training_environments(*self.images("train"), config, device),
            validation=colouring.evaluation_set(*self.images("validation"), noise, device),
            test=colouring.evaluation_set(*self.images("test"), noise, device),
            input_shape=(2, 14, 14),
            classes=2,
        )


@cache
def _file_hash(file: str) -> str:
    return hashlib.sha256((ASSETS / file).read_bytes()).hexdigest()[:16]


@cache
def _read(file: str, split: str, label_of_class: tuple[int, ...]) -> Images:
    import numpy as np

    with np.load(ASSETS / file) as arrays:
        labels = np.array(label_of_class, np.int64)[arrays[f"{split}_classes"]]
        return arrays[f"{split}_images"][labels >= 0], labels[labels >= 0]
