"""The pixels of a copy of CIFAR-10, and the MNIST digits that go with them."""

import pickletools
import tarfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from irm_core.common import InputError
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.decoding import read_image, resized
from irm_core.datasets.shifts.bundled import read_bundle
from irm_core.datasets.shifts.originals import Originals, of_files
from irm_core.datasets.sources.cifar import BATCH_NAMES, Copy
from irm_core.progress import Observer, Progress, reported

SIDE = 32
IMAGE_BYTES = 3 * SIDE * SIDE
AUTOMOBILE, TRUCK = 1, 9
MAX_BATCH_BYTES = 64_000_000
_STAGE = "Reading CIFAR-10"

Batch = tuple[NDArray[np.uint8], NDArray[np.int64]]


def read_copy(copy: Copy, observer: Observer, limit: int | None) -> Originals:
    """Each original is 32×32×5: red, green, blue, its own digit 0 and its own digit 1."""
    found = _from_folders(copy, observer, limit) if copy.images else _from_batches(copy, observer)
    counts = {"train": found.first_test_row, "test": len(found.labels) - found.first_test_row}
    digits = np.concatenate([_digit_pairs(split, count) for split, count in counts.items()])
    images = np.concatenate([found.images, digits], axis=3)
    return Originals(images, found.labels, found.first_test_row, found.unreadable)


def _digit_pairs(split: str, count: int) -> NDArray[np.uint8]:
    """The bundled digits are 14×14, so they are enlarged to MNIST's 28×28 and then padded."""
    images, digits = read_bundle(ColoredMnist.file, split, (0, 1, *[-1] * 8))
    pairs = np.zeros((count, SIDE, SIDE, 2), np.uint8)
    for digit in (0, 1):
        own = images[digits == digit]
        for row in range(count):
            pairs[row, 2:-2, 2:-2, digit] = resized(Image.fromarray(own[row % len(own)]), (28, 28))
    return pairs


def _from_folders(copy: Copy, observer: Observer, limit: int | None) -> Originals:
    files = copy.images[: min(4 * limit, copy.training_images)] if limit else copy.images
    images = np.empty((len(files), SIDE, SIDE, 3), np.uint8)
    readers = [(n, y, partial(read_image, copy.listing.root / n, (SIDE, SIDE))) for n, y in files]
    return of_files(reported(readers, _STAGE, observer), images, copy.training_images)


def _from_batches(copy: Copy, observer: Observer) -> Originals:
    batches: dict[str, Batch] = {}
    for name, contents in _batch_files(copy):
        observer(Progress(_STAGE, len(batches), len(BATCH_NAMES)))
        try:
            rows, classes = (_binary if name.endswith(".bin") else _pickled)(contents)
        except (ValueError, IndexError) as error:
            raise InputError(f"{name} is damaged, or is not a batch of CIFAR-10.") from error
        wanted = (classes == AUTOMOBILE) | (classes == TRUCK)
        batches[PurePosixPath(name).stem] = rows[wanted], classes[wanted]
    if lacking := [name for name in BATCH_NAMES if name not in batches]:
        raise InputError(f"{copy.archive} lacks {lacking[0]}.")
    rows = np.concatenate([batches[name][0] for name in BATCH_NAMES])
    labels = [int(found == TRUCK) for name in BATCH_NAMES for found in batches[name][1]]
    images = rows.reshape(-1, 3, SIDE, SIDE).transpose(0, 2, 3, 1)
    return Originals(images, labels, len(labels) - len(batches["test_batch"][1]))


def _batch_files(copy: Copy) -> Iterator[tuple[str, bytes]]:
    path: Path = copy.listing.root / copy.archive
    try:
        for name in copy.batches:
            with (path := copy.listing.root / name).open("rb") as file:
                yield name, file.read(MAX_BATCH_BYTES)
        if copy.archive:
            with tarfile.open(path, "r|*") as archive:
                for member in archive:
                    if member.isfile() and PurePosixPath(member.name).stem in BATCH_NAMES:
                        contents = archive.extractfile(member)
                        yield member.name, contents.read(MAX_BATCH_BYTES) if contents else b""
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Delete it and get it again.") from error


def _binary(contents: bytes) -> Batch:
    records = np.frombuffer(contents, np.uint8).reshape(-1, 1 + IMAGE_BYTES)
    return records[:, 1:], records[:, 0].astype(np.int64)


def _pickled(contents: bytes) -> Batch:
    """Picks the values out of the pickle's instructions. Running them could run any code."""
    pixels, by_column, flag = b"", False, False
    classes: list[int] = []
    key: object = None
    for instruction, value, _ in pickletools.genops(contents):
        if instruction.name in ("NEWTRUE", "NEWFALSE"):
            flag = instruction.name == "NEWTRUE"
        elif instruction.name == "BININT1" and key == b"labels":
            classes.append(int(str(value)))
        elif isinstance(value, str | bytes) and instruction.name != "GLOBAL":
            key = value.encode("latin-1") if isinstance(value, str) else value
            if isinstance(key, bytes) and len(key) > len(pixels):
                pixels, by_column = key, flag  # NumPy states the order just before the data
    shape = len(classes), IMAGE_BYTES
    rows = np.frombuffer(pixels, np.uint8).reshape(shape, order="F" if by_column else "C")
    return rows, np.array(classes)
