import numpy as np
import pytest
from PIL import Image

from irm_core import train
from irm_core.common.errors import InputError
from irm_core.datasets import decoding
from irm_core.datasets.decoding import read_image
from tests.datasets import made_up

ORIENTATION = 0x0112


@pytest.mark.parametrize(
    ("name", "mode", "colour", "expected"),
    [
        ("grey.JPG", "L", 100, (100, 100, 100)),
        ("clear.png", "RGBA", (255, 0, 0, 0), (255, 255, 255)),
        ("half.png", "RGBA", (0, 0, 255, 128), (127, 127, 255)),
        ("grey-clear.png", "LA", (0, 0), (255, 255, 255)),
        ("print.jpeg", "CMYK", (255, 0, 0, 0), (0, 255, 255)),
        ("deep.png", "I;16", 32_896, (128, 128, 128)),
        ("deep.tif", "I;16B", 32_896, (128, 128, 128)),
        ("real.tiff", "F", 0.5, (128, 128, 128)),
        ("bits.bmp", "1", 1, (255, 255, 255)),
        ("palette.gif", "RGB", (0, 200, 0), (0, 200, 0)),
        ("web.webp", "RGB", (200, 0, 0), (200, 0, 0)),
    ],
)
def test_every_kind_of_image_keeps_its_colour(tmp_path, name, mode, colour, expected):
    Image.new(mode, (30, 20), colour).save(tmp_path / name)
    pixels = read_image(tmp_path / name, (8, 6))
    assert (pixels.shape, pixels.dtype) == ((8, 6, 3), np.uint8)
    assert np.abs(pixels.astype(int) - expected).max() <= 3


def test_an_exif_rotation_is_applied(tmp_path):
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:32] = 255
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "phone.jpg", exif=exif)
    pixels = read_image(tmp_path / "phone.jpg", (8, 8))
    assert pixels[:3].min() > 240 and pixels[5:].max() < 15


def test_cropping_keeps_the_middle(tmp_path):
    pixels = np.zeros((40, 20, 3), np.uint8)
    pixels[8:32] = 255
    Image.fromarray(pixels).save(tmp_path / "face.png")
    assert read_image(tmp_path / "face.png", (10, 10), crop=True).min() == 255


@pytest.mark.parametrize("side", [8_001, 20_000])
def test_an_image_past_the_pixel_limit_is_refused_by_name(tmp_path, monkeypatch, side):
    root = made_up.tree(tmp_path / "set")
    Image.new("1", (side, side)).save(root / "art" / "cat" / "poster.png")
    monkeypatch.setattr(decoding, "_as_rgb", lambda image: image)
    with pytest.raises(InputError, match=r"poster\.png has more than 64,000,000 pixels"):
        train(made_up.config(root=root))
