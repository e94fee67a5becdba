"""COCO's objects, cut out along their outlines."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from irm_core.datasets.base import Pixels
from irm_core.datasets.decoding import UnreadableImage, open_image, resized
from irm_core.datasets.shifts.originals import Originals, of_files
from irm_core.datasets.sources.coco import CATEGORIES, Instance
from irm_core.models.kinds import Size
from irm_core.progress import Observer, reported

_LEAST_COORDINATES = 6


def cut_out(
    root: Path, train: Sequence[Instance], test: Sequence[Instance], size: Size, observer: Observer
) -> Originals:
    """Each original has four channels: red, green, blue and the object's mask."""
    files = [
        (own.file, CATEGORIES[own.category][0], partial(_with_mask, root / own.file, own, size))
        for own in (*train, *test)
    ]
    images = np.empty((len(files), *size, 4), np.uint8)
    return of_files(reported(files, "Cutting out objects", observer), images, len(train))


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
