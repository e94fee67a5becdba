"""Any image file as upright 8-bit RGB."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from irm_core.common import InputError
from irm_core.datasets.base import Pixels
from irm_core.models.kinds import Size

MAX_PIXELS = 64_000_000
# Pillow would try every format that it knows, and some of those start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}

PixelRange = tuple[float, float]
"""The values that become black and white, in a picture of more than 8 bits."""


class UnreadableImage(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read the image {path}: {reason}.")
        self.reason = reason


def read_image(
    path: Path, size: Size, *, crop: bool = False, pixel_range: PixelRange | None = None
) -> Pixels:
    """The image at this size: squeezed to it, or with `crop` its middle.

    If it has more than 8 bits, `pixel_range` holds the values that become black and white.
    """
    image = open_image(path, at_least=max(size), pixel_range=pixel_range)
    if crop:
        return np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.BILINEAR))
    return resized(image, size)


def resized(image: Image.Image, size: Size) -> Pixels:
    return np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))


def open_image(
    path: Path,
    *,
    at_least: int | None = None,
    upright: bool = True,
    pixel_range: PixelRange | None = None,
) -> Image.Image:
    """The decoded image. A large JPEG may come reduced, down to sides of `at_least`."""
    with _opened(path) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        # Pillow's own conversion of grey clips at 255, which turns a 16-bit image white.
        if not (_is_deep_grey(image) or (pixel_range and _low_bytes(image))):
            return _as_rgb(_loaded(image, upright))
        values = _values(path, image, upright)
        white = 65_535 if image.mode != "F" else 255 if (values > 1).any() else 1
        scaled = Image.fromarray(_in_8_bits(values, pixel_range or (0, white)))
        if image.mode == "RGBA":
            scaled.putalpha(image.getchannel("A"))
        return _as_rgb(scaled)


def stored_size(path: Path) -> Size:
    """Its height and width. Only its header is read."""
    with _opened(path) as image:
        return image.height, image.width


def is_deep(path: Path) -> bool:
    """Whether it is a TIFF or PNG with more than 8 bits a channel. Only its header is read."""
    with suppress(InputError, OSError):
        with path.open("rb") as file:
            start = file.read(25)
        # Pillow takes longer to open a small photograph than it takes to hash it.
        if start.startswith((b"II", b"MM")) or (start[1:4], start[24:]) == (b"PNG", bytes([16])):
            with _opened(path) as image:
                return _is_deep_grey(image) or bool(_low_bytes(image))
    return False


def deep_values(path: Path) -> NDArray[np.float32]:
    """The numbers in an image that `is_deep`."""
    with _opened(path) as image:
        return _values(path, image, upright=False)


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        if not path.is_file():
            raise UnreadableImage(path, "not a file")
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{path} has more than {MAX_PIXELS:,} pixels, which is the limit. "
            "Shrink it or move it away."
        ) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(path, "not an image, or of an unknown kind") from error
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:  # a damaged file makes Pillow raise almost anything
        raise UnreadableImage(path, getattr(error, "strerror", None) or str(error)) from error


def _loaded(image: Image.Image, upright: bool) -> Image.Image:
    image.load()
    if upright:
        ImageOps.exif_transpose(image, in_place=True)
    return image


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _low_bytes(image: ImageFile.ImageFile) -> list[Any]:
    """Of 16-bit colour Pillow keeps the high bytes. With these tiles it keeps the low ones."""
    tiles = []
    for tile in image.tile if image.format in ("PNG", "TIFF") else ():
        layout, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
        if found := re.fullmatch(r"(RGB[AX]?;16)([BLN])", str(layout)):
            tiles.append(tile._replace(args=(found[1] + _OTHER_BYTE_ORDER[found[2]], *rest)))
    return tiles


def _values(path: Path, image: ImageFile.ImageFile, upright: bool) -> NDArray[np.float32]:
    if _is_deep_grey(image):
        return np.asarray(_loaded(image, upright), np.float32)
    with _opened(path) as again:
        again.tile = _low_bytes(again)
        high, low = (np.asarray(_loaded(own, upright), np.float32) for own in (image, again))
    return (256 * high + low)[..., :3]


def _in_8_bits(values: NDArray[np.float32], pixel_range: PixelRange) -> Pixels:
    """NaN is black."""
    low, high = pixel_range
    within = np.fmin(np.fmax(values, low), high)
    return ((within - low) * (255 / (high - low))).round().astype(np.uint8)


def _as_rgb(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    page, layer = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    page.paste(layer, mask=layer)
    return page
