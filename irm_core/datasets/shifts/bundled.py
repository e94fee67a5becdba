"""Grey 14×14 images that ship with the package, and are coloured to make a shortcut."""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar, NamedTuple, TypeAlias

from irm_core.common.files import file_hash
from irm_core.common.lazy import NDArray, np, torch
from irm_core.common.paths import ASSETS
from irm_core.datasets.base import AGREE, DISAGREE, Contents, Dataset, Sample, Task
from irm_core.datasets.environments import Data, Environment, ShiftSet
from irm_core.datasets.shifts.colouring import ColouredEnvironment, dealt_environments
from irm_core.models.backbones import weights_notes
from irm_core.progress import Observer

Images: TypeAlias = "tuple[NDArray[np.uint8], NDArray[np.int64]]"

# How channels 0 and 1 are shown. Colour-blind viewers cannot tell the usual red from green.
COLOUR_NAMES = ("blue", "yellow")
INKS = ((70, 150, 255), (255, 214, 40))
_PAPER = (22, 25, 35)
PROBE_LABELS = (1, 1, 1, 0, 0, 0)


class Sheet(NamedTuple):
    """Images whose answers are recorded at every checkpoint."""

    title: str
    images: NDArray[np.uint8]
    colours: tuple[int, ...]


def inked(grey: NDArray[np.uint8], colour: int) -> NDArray[np.uint8]:
    share = grey[..., None] / 255
    return (share * INKS[colour] + (1 - share) * _PAPER).astype("uint8")


class BundledDataset(Dataset):
    networks = ("mlp", "convnet", "resnet18", "resnet18-pretrained")
    image_size = (14, 14)
    colour_is_channel = True
    origin = "bundled"

    file: ClassVar[str]
    label_of_class: ClassVar[tuple[int, ...]]
    """For each original class: label 0, label 1, or -1 to leave it out."""
    label_names: ClassVar[tuple[str, str]]
    training_size: ClassVar[int]
    """The official training images after these are the validation images, for every seed."""

    def defaults(self, config: Task) -> dict[str, Any]:
        task = {"train_betas": (0.1, 0.2), "label_noise": 0.25}
        return self.network_of(config).defaults(config.base_preset) | task

    def files_fingerprint(self, config: Task) -> str:
        return file_hash(ASSETS / self.file)[:16]

    def contents(self, config: Task) -> Contents:
        return Contents(f"Bundled: {self.training_size:,} training images, at 14×14.")

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        def painted(row: int, colour: int) -> Sample:
            caption = f"{self.label_names[labels[row]]}, {COLOUR_NAMES[colour]}"
            grey = self.with_marks(images[[row]], np.array([colour]))[0]
            return Sample(inked(grey, colour), caption)

        images, labels = self.images("train")
        rows = [np.flatnonzero(labels == place % 2)[place // 2] for place in range(count)]
        return {
            AGREE: [painted(row, labels[row]) for row in rows],
            DISAGREE: [painted(row, 1 - labels[row]) for row in rows],
        }

    def environment_sizes(self, config: Task) -> list[int]:
        count = len(config.train_betas or ())
        return [len(range(first, self.training_size, count)) for first in range(count)]

    def images(self, split: str) -> Images:
        """Grey images and their clean labels, for "train", "validation" or "test"."""
        if split == "test":
            return read_bundle(self.file, "test", self.label_of_class)
        images, labels = read_bundle(self.file, "train", self.label_of_class)
        rows = slice(self.training_size) if split == "train" else slice(self.training_size, None)
        return images[rows], labels[rows]

    def probe_sheets(self) -> list[Sheet]:
        """The first test images with PROBE_LABELS in each colour, not picked for their answers."""
        images = self.with_marks(self.probe_images(), np.array(PROBE_LABELS))
        return [
            Sheet(f"In {name}", images, (colour,) * len(images))
            for colour, name in enumerate(COLOUR_NAMES)
        ]

    def probe_images(self) -> NDArray[np.uint8]:
        images, labels = self.images("test")
        each = len(PROBE_LABELS) // 2
        return np.concatenate([images[labels == label][:each] for label in (1, 0)])

    def probes(self) -> torch.Tensor:
        """The images of every sheet, as a network takes them."""
        sheets = self.probe_sheets()
        grey = torch.from_numpy(np.concatenate([sheet.images for sheet in sheets])) / 255
        channels = torch.eye(2)[[colour for sheet in sheets for colour in sheet.colours]]
        return grey[:, None] * channels[:, :, None, None]

    def with_marks(self, images: NDArray[Any], corners: NDArray[Any]) -> NDArray[Any]:
        """Where there is a second shortcut, the images with it agreeing with these labels."""
        return images

    def training_environments(self, config: Task, device: torch.device) -> list[Environment]:
        grey, clean = map(torch.from_numpy, self.images("train"))
        return [
            ColouredEnvironment(grey[rows], colours, labels, device)
            for rows, colours, labels in dealt_environments(clean, config)
        ]

    def evaluation_set(
        self, images: NDArray[Any], clean: NDArray[Any], config: Task, device: torch.device
    ) -> ShiftSet:
        """These grey images, whose brightness runs to 255, in both colours."""
        grey, labels = torch.from_numpy(images), torch.from_numpy(clean)
        agree = ColouredEnvironment(grey, labels, labels, device)
        disagree = ColouredEnvironment(grey, 1 - labels, labels, device)
        noise = config.label_noise or 0.0
        pairing = agree.order.argsort(), disagree.order.argsort()
        return ShiftSet(agree, disagree, noise, pairing, self.label_names, COLOUR_NAMES)

    def load(self, config: Task, device: torch.device, observer: Observer) -> Data:
        return Data(
            train=self.training_environments(config, device),
            validation=self.evaluation_set(*self.images("validation"), config, device),
            test=self.evaluation_set(*self.images("test"), config, device),
            input_shape=(2, 14, 14),
            classes=2,
            notes=weights_notes(None) if self.network_of(config).pretrained else (),
            probes=self.probes().to(device),
        )


@cache
def read_bundle(file: str, split: str, label_of_class: tuple[int, ...]) -> Images:
    with np.load(ASSETS / file) as arrays:
        labels = np.array(label_of_class, np.int64)[arrays[f"{split}_classes"]]
        return arrays[f"{split}_images"][labels >= 0], labels[labels >= 0]
