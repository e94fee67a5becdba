"""The one range of values in which a dataset's pictures of more than 8 bits are read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from irm_core.common import InputError
from irm_core.datasets.caching import digest, keep, recalled
from irm_core.datasets.decoding import PixelRange, deep_values
from irm_core.datasets.images.hashing import deep_among
from irm_core.progress import Observer, ignore, reported

# A preview needs the range too, and cannot wait for every picture to be decoded.
MOST_MEASURED = 200
# The share of a picture at each end that may be dead or hot pixels.
STRAY_PIXELS = 1e-4
# A picture that fills less of the range than this is left with under 4 shades.
FLAT = 4 / 255


def range_of(
    root: Path, hashes: Mapping[str, str], training: Iterable[str], observer: Observer = ignore
) -> PixelRange | None:
    """From the darkest training picture to the brightest. None if they all have 8 bits."""
    if not (spans := _spans(root, {name: hashes[name] for name in training}, observer).values()):
        return None
    low, high = min(low for low, _ in spans), max(high for _, high in spans)
    return (low, high) if low < high else None


def nearly_blank(
    root: Path, hashes: Mapping[str, str], pixel_range: PixelRange, observer: Observer
) -> list[str]:
    """Some pictures that this range leaves no contrast, such as those in other units."""
    black, white = pixel_range
    return sorted(
        name
        for name, (low, high) in _spans(root, hashes, observer).items()
        if low < high and min(high, white) - max(low, black) < FLAT * (white - black)
    )


def _spans(root: Path, hashes: Mapping[str, str], observer: Observer) -> dict[str, list[float]]:
    """The least and greatest value of each picture, in a sample that its contents decide."""
    if not (names := sorted(deep_among(hashes), key=hashes.__getitem__)[:MOST_MEASURED]):
        return {}
    record = f"spans-{digest(str(root), STRAY_PIXELS)}"
    known = recalled(record, lambda kept: {h: [*map(float, s)] for h, s in kept.items()}) or {}
    if unknown := [name for name in names if hashes[name] not in known]:
        for name in reported(unknown, "Measuring contrast", observer):
            with suppress(InputError):
                known[hashes[name]] = _span(root / name)
        keep(record, known)
    return {name: span for name in names if (span := known.get(hashes[name]))}


def _span(path: Path) -> list[float]:
    values = deep_values(path)
    # Maps mark a missing value by the most extreme float. NaN and infinity fail this test too.
    values = values[np.abs(values) < 1e38]
    if not values.size:
        return []
    low, high = np.quantile(values, [STRAY_PIXELS, 1 - STRAY_PIXELS], method="nearest")
    return [*map(float, (low, high) if low < high else (values.min(), values.max()))]
