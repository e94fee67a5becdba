"""What can be measured of a picture without a model."""

import colorsys
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from irm_core.auditing.albums import Album
from irm_core.common import InputError
from irm_core.datasets.caching import digest, keep, recalled
from irm_core.progress import Observer, reported

HUES = ("red", "yellow", "green", "cyan", "blue", "magenta", "grey")
REVISION = 1
"""Raise it when a measure changes, so that kept ones are not reused."""

_SIDE = 256
# Colour is judged on so coarse a grid that blur and size leave it alone.
_GRID = (8, 8)
_LEAST_CHROMA = 0.02


class Measures(NamedTuple):
    brightness: float
    saturation: float
    hue: float
    """A place in HUES."""
    sharpness: float
    size: float
    shape: float


def of_places(
    album: Album, places: Iterable[int], observer: Observer
) -> tuple[dict[int, Measures], dict[int, str]]:
    """Those of the readable pictures, and the others' faults. Each picture is measured once."""
    pictures, record = album.pictures, f"measures-{digest(album.source, REVISION)}"
    known = recalled(record, lambda kept: {k: Measures(*own) for k, own in kept.items()}) or {}
    keys, faults = {place: pictures.key(place) for place in places}, {}
    unknown = [place for place, key in keys.items() if key not in known]
    try:
        for place in reported(unknown, "Measuring pictures", observer):
            try:
                known[keys[place]] = measures(pictures.original(place), pictures.own_size(place))
            except InputError as error:
                faults[place] = getattr(error, "reason", "it has too many pixels")
    finally:
        if len(unknown) > len(faults):
            keep(record, known)
    return {place: known[key] for place, key in keys.items() if place not in faults}, faults


def measures(image: Image.Image, own_size: tuple[int, int]) -> Measures:
    """The image may have been reduced from its own size."""
    shape = round(image.width / image.height, 2)
    image.thumbnail((_SIDE, _SIDE))
    grey = np.asarray(image.convert("L"), np.float32)
    colours = np.asarray(image.resize(_GRID, Image.Resampling.BOX)).reshape(-1, 3) / 255
    average = colours.mean(axis=0)
    hue = round(6 * colorsys.rgb_to_hsv(*average)[0]) % 6
    # Second differences over first ones, which unlike either alone does not fall with the light.
    slopes, bends = (
        sum(np.square(np.diff(grey, n, axis)).sum() for axis in (0, 1)) for n in (1, 2)
    )
    return Measures(
        brightness=round(float(grey.mean()) / 2.55, 1),
        saturation=round(100 * np.ptp(colours, axis=1).sum() / (colours.max(axis=1).sum() or 1), 1),
        hue=hue if np.ptp(average) > _LEAST_CHROMA * average.max() else HUES.index("grey"),
        sharpness=round(50 * float(bends / (slopes or 1)) ** 0.5, 1),
        size=min(own_size),
        shape=shape,
    )
