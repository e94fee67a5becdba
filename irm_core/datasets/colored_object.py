"""Colored-Object (Ahmed et al. 2021; Lin et al. 2022): a vehicle or an animal, on grey or green."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irm_core.datasets.base import Contents, Pixels, Task
from irm_core.datasets.images.photographs import partial_copy
from irm_core.datasets.shifts.painted import PaintedDataset
from irm_core.datasets.sources.coco import OFFICIAL_PHOTOGRAPHS, Coco, find_coco
from irm_core.progress import Observer

if TYPE_CHECKING:
    from irm_core.datasets.shifts.originals import Originals


# Grey and green, at three quarters of their brightness as in the authors' code.
BACKGROUNDS = ((96, 96, 96), (0, 96, 0))


class ColoredObject(PaintedDataset):
    name = "colored-object"
    title = "Colored-Object"
    invariant_feature = "the object"
    spurious_feature = "the background's colour"
    shortcut_name = "the background"
    source = (
        "COCO 2017, Lin et al. 2014: https://cocodataset.org/#download. Get the train and val "
        "images and their annotations, about 20 GB. A part of the images is enough."
    )
    layout = (
        "annotations/instances_train2017.json\n"
        "annotations/instances_val2017.json\n"
        "train2017/000000000009.jpg\n"
        "val2017/…"
    )

    folder_names = ("coco", "coco2017", "mscoco")
    image_size = (64, 64)
    label_names = ("vehicle", "animal")
    attribute_names = ("grey", "green")
    label_noise = 0.05

    def found(self, config: Task) -> Coco:
        return find_coco(self.listing(config))

    def training_images(self, config: Task) -> int:
        return len(self.found(config).instances["train2017"])

    def contents(self, config: Task) -> Contents:
        coco = self.found(config)
        train, test = map(len, coco.instances.values())
        photographs = sum(map(len, coco.photographs.values()))
        return Contents(
            f"{train:,} objects for training and validation, and {test:,} for testing.",
            partial_copy("COCO", photographs, OFFICIAL_PHOTOGRAPHS, "photographs"),
        )

    def read(self, config: Task, observer: Observer, limit: int | None = None) -> Originals:
        from irm_core.datasets.sources.cutouts import cut_out

        coco = self.found(config)
        train, test = coco.instances.values()
        if limit:
            train, test = train[: 4 * limit], []
        return cut_out(coco.listing.root, train, test, self.image_size, observer)

    def paint(self, original: Pixels, attribute: int) -> Pixels:
        mask = original[:, :, 3:] / 255
        painted = mask * original[:, :, :3] + (1 - mask) * BACKGROUNDS[attribute]
        return painted.round().astype("uint8")
