"""Any ordinary image file as upright 8-bit RGB."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from irm_core.common import InputError
from irm_core.datasets.base import Pixels
from irm_core.models.kinds import Size

MAX_PIXELS = 64_000_000
# Pillow would try every format that it knows, and some of those start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")


class UnreadableImage(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read the image {path}: {reason}.")
        self.reason = reason


def read_image(path: Path, size: Size, *, crop: bool = False) -> Pixels:
    """The image at this size: squeezed to it, or with `crop` its middle."""
    image = open_image(path, at_least=max(size))
    if crop:
        return np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.BILINEAR))
    return resized(image, size)


def resized(image: Image.Image, size: Size) -> Pixels:
    return np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))


def open_image(path: Path, *, at_least: int | None = None, upright: bool = True) -> Image.Image:
    """The decoded image. A large JPEG may come reduced, down to sides of `at_least`."""
    try:
        if not path.is_file():
            raise UnreadableImage(path, "not a file")
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
            if upright:
                ImageOps.exif_transpose(image, in_place=True)
            return _as_rgb(image)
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


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, which turns a 16-bit image white.
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 65_535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        image = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    page, layer = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    page.paste(layer, mask=layer)
    return page
