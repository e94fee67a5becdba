"""Pictures of more than 8 bits are read in the range of the training pictures."""

import struct
import zlib
from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image

from irm_core import datasets, train
from irm_core.datasets.caching import digest
from irm_core.datasets.decoding import read_image
from irm_core.progress import ignore
from irm_core.runs import Store
from tests.datasets import made_up
from tests.datasets.made_up import config, images, load

SIZE = (16, 16)
SHADES = np.arange(256).reshape(SIZE)
GROUPS = {"levels": "attribute/split/class", "whole_split": True}


def ramp(low, high):
    return low + SHADES * (high - low) / 255


def save(path, values, kind=np.uint16):
    path.parent.mkdir(parents=True, exist_ok=True)
    if values.ndim == 2:
        return Image.fromarray(values.astype(kind)).save(path)
    # Pillow cannot write 16-bit colour.
    header = struct.pack(">2I5B", *SIZE, 16, {3: 2, 4: 6}[values.shape[2]], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    chunks = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    ]
    return path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def scans(root, values, kind=np.uint16, suffix="tif"):
    for domain, split, label in product("ab", ("train", "val", "test"), ("ill", "well")):
        save(root / domain / split / label / f"0.{suffix}", values, kind)
    return root


def shades(environment):
    return (255 * images(environment)).round().long().numpy()


@pytest.mark.parametrize(
    ("low", "high", "kind", "suffix"),
    [
        (0, 4080, np.uint16, "tif"),
        (1000, 1255, np.uint16, "png"),
        (-1020, 3060, np.int32, "tif"),
        (0, 4095, np.float32, "tif"),
        (-0.5, -0.25, np.float32, "tif"),
    ],
)
def test_the_training_range_runs_from_black_to_white(tmp_path, low, high, kind, suffix):
    data = load(root=scans(tmp_path / "set", ramp(low, high), kind, suffix))
    assert data.pixel_range == (low, high)
    assert (shades(data.train[0]) == SHADES).all()
    assert data.notes[-1] == (
        f"Images of more than 8 bits are read from {low:,} (black) to {high:,} (white), the range "
        "of the training images."
    )


@pytest.mark.parametrize("alpha", [[], [np.full(SIZE, 65_535)]])
def test_colour_keeps_all_of_its_16_bits(tmp_path, alpha):
    values = np.dstack([ramp(0, 4080), ramp(4080, 0), ramp(0, 0), *alpha])
    data = load(root=scans(tmp_path / "set", values, suffix="png"))
    assert (shades(data.train[0]) == [SHADES, 255 - SHADES, 0 * SHADES]).all()


def test_missing_values_and_a_hot_pixel_do_not_stretch_the_range(tmp_path):
    values = np.tile(ramp(-255, 255), (8, 8))
    values[0, 1:6] = np.nan, -np.inf, np.finfo(np.float32).min, np.inf, 1e6
    root = scans(tmp_path / "set", values, np.float32)
    save(root / "a/train/ill/empty.tif", np.full(SIZE, np.nan), np.float32)
    assert load(root=root).pixel_range == (-255, 255)
    pixels = read_image(root / "a/train/ill/0.tif", values.shape, pixel_range=(-255, 255))
    assert pixels[0, :7, 0].tolist() == [0, 0, 0, 0, 255, 255, 6]


@pytest.mark.parametrize("fields", [{}, GROUPS])
def test_only_training_pictures_set_the_range_for_runs_previews_and_stress(tmp_path, fields):
    root, folder = scans(tmp_path / "set", ramp(0, 4080)), datasets.get("folder")
    first = train(config(root=root, **fields))
    for place in ("a/val", "a/test", "b/test") + ("b/train",) * (not fields):
        save(root / place / "ill" / "0.tif", ramp(5000, 60_000))
    second = train(config(root=root, **fields))
    assert first.id != second.id
    assert first.digests["weights.safetensors"] == second.digests["weights.safetensors"]
    assert Store().get(second.id).pixel_range == (0, 4080)
    assert "nearly blank in it: a/test/ill/0.tif, a/val/ill/0.tif, b/test" in second.message

    (shown, _), *_ = folder.samples(second.config.with_values(held_out=None), 2).values()
    pictures, arrangement = folder.arrange(second.config, SIZE, ignore)
    row = arrangement.train[0][0][0]
    for pixels in (shown.pixels, pictures.read(row), np.asarray(pictures.original(row))):
        assert (pixels[..., 0] == SHADES).all()


def test_features_of_another_range_are_not_reused(tmp_path, weights):
    root = scans(tmp_path / "set", ramp(0, 2040))
    save(root / "b/train/ill/0.tif", ramp(0, 4080))
    load(root=root, network="resnet18-frozen", held_out="a")
    run = train(config(root=root, network="resnet18-frozen", held_out="b"))
    features = images(load(root=root, network="resnet18-frozen", held_out="b").train[0])
    pixels = read_image(root / "a/train/ill/0.tif", SIZE, pixel_range=run.pixel_range)
    front, _ = run.load_model()
    expected = front(torch.tensor(pixels).permute(2, 0, 1)[None] / 255)
    assert torch.allclose(features[:1], expected, atol=1e-3)


def test_pictures_of_8_bits_stay_as_they_are_among_deep_ones(tmp_path):
    root = made_up.tree(tmp_path / "set", count=2)
    assert load(root=root).pixel_range is None
    save(root / "sketch/cat/deep.tif", ramp(0, 4080))
    assert "may lose their contrast: sketch/cat/deep.tif" in load(root=root).notes[-1]
    root = scans(tmp_path / "mixed", ramp(1000, 1255))
    save(root / "a/train/ill/0.tif", SHADES, np.uint8)
    assert (shades(load(root=root).train[0]) == SHADES).all()


def test_a_run_that_read_deep_pictures_without_a_range_is_not_scored_with_one(tmp_path):
    root, folder = made_up.tree(tmp_path / "set", count=2), datasets.get("folder")
    save(root / "art/cat/deep.tif", ramp(0, 4080))
    statuses = {name: (root / name).stat() for name in folder.found(config(root=root)).names}
    released = digest([(n, f"{own.st_size}:{own.st_mtime_ns}") for n, own in statuses.items()])
    assert not folder.is_data_of(config(root=root), released)
