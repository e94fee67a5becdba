"""COCO's objects, cut out along their outlines."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from irm_core.datasets.base import Pixels
from irm_core.datasets.decoding import UnreadableImage, open_image, resized
from irm_core.datasets.images.stages import reported
from irm_core.datasets.shifts.originals import Originals
from irm_core.datasets.sources.coco import CATEGORIES, Instance
from irm_core.models.kinds import Size
from irm_core.progress import Observer

_LEAST_COORDINATES = 6


def cut_out(
    root: Path, train: Sequence[Instance], test: Sequence[Instance], size: Size, observer: Observer
) -> Originals:
    """Each original has four channels: red, green, blue and the object's mask."""
    instances = [*train, *test]
    images = np.empty((len(instances), *size, 4), np.uint8)
    labels: list[int] = []
    unreadable, training_images = {}, 0
    for place, instance in enumerate(reported(instances, "Cutting out objects", observer)):
        try:
            images[len(labels)] = _with_mask(root / instance.file, instance, size)
        except UnreadableImage as error:
            unreadable[instance.file] = error.reason
        else:
            labels.append(CATEGORIES[instance.category][0])
            training_images += place < len(train)
    return Originals(images[: len(labels)], labels, training_images, unreadable)


def _with_mask(path: Path, instance: Instance, size: Size) -> Pixels:
    # COCO was outlined on the pixels as stored, whatever their EXIF orientation.
    image = open_image(path, upright=False)
    if instance.size != [image.height, image.width]:
        raise UnreadableImage(path, "its size is not the one in the annotations")
    outline = json.loads(instance.outline)
    try:
        if isinstance(outline, list):
            polygons = [part for part in outline if len(part) >= _LEAST_COORDINATES]
            outline = coco_mask.merge(coco_mask.frPyObjects(polygons, *instance.size))
        elif isinstance(outline["counts"], list):
            outline = coco_mask.frPyObjects(outline, *instance.size)
        mask = Image.fromarray(coco_mask.decode({**outline, "size": instance.size}) * 255)
    except Exception as error:  # pycocotools raises bare Exceptions
        raise UnreadableImage(path, "its outline is damaged") from error
    return np.dstack([resized(image, size), resized(mask, size)])
