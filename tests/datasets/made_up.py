"""Small generated copies of each dataset. An image's colour tells what it is."""

import json
import zlib
from itertools import product

import numpy as np
import torch
from PIL import Image

from irm_core import RunConfig, datasets
from irm_core.progress import ignore

CPU = torch.device("cpu")
STEP = 60
CIFAR_BATCHES = [f"data_batch_{number}" for number in range(1, 6)] + ["test_batch"]


def picture(path, red=0, green=0, size=(20, 20)):
    """Red and green hold two small numbers. Blue is noise, so that no two images are equal."""
    source = np.random.default_rng(zlib.crc32("/".join(path.parts[-3:]).encode()))
    pixels = source.integers(256, size=(*size, 3), dtype=np.uint8)
    pixels[:, :, :2] = STEP * red, STEP * green
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "PNG")
    return path


def tree(root, domains=("art", "photo", "sketch"), classes=("cat", "dog"), count=5):
    """Red is the class and green the domain."""
    for (green, domain), (red, name) in product(enumerate(domains), enumerate(classes)):
        for number in range(count):
            picture(root / domain / name / f"{number}.png", red, green)
    return root


def table(root, sizes, split=None):
    """`sizes` counts the images of each (label, attribute). Returns the table's rows."""
    rows = [["file", "label", "attribute"] + ["split"] * bool(split)]
    for (label, attribute), size in sizes.items():
        for number in range(size):
            name = f"images/{label}{attribute}/{len(rows)}.png"
            picture(root / name, label, attribute)
            rows.append([name, label, attribute] + ([split[number % len(split)]] if split else []))
    write_rows(root / "metadata.csv", rows)
    return rows


def write_rows(path, rows, separator=",", **options):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), **options)


def faces():
    """Number, smiling, blond and partition, with numbers that fit the official partitions."""
    ranges = [range(1, 41), range(162_771, 162_775), range(182_638, 182_646)]
    return [(n, n % 2, n // 2 % 2, part) for part, numbers in enumerate(ranges) for n in numbers]


def celeba(root, name="img_align_celeba/{:06}.jpg"):
    """The official layout. Red is the smile and green the hair."""
    attributes, partitions = [[len(faces())], ["Bald", "Blond_Hair", "Smiling", "Young", ""]], []
    for number, smiling, blond, part in faces():
        picture(root / name.format(number), smiling, blond, (22, 18))
        values = [f"{2 * value - 1:2}" for value in (0, blond, smiling, 1)]
        attributes.append([f"{number:06}.jpg", *values])
        partitions.append([f"{number:06}.jpg", part])
    write_rows(root / "list_attr_celeba.txt", attributes, " ", newline="\r\n")
    write_rows(root / "list_eval_partition.txt", partitions, " ", newline="\r\n")
    return root


def cifar_batch(name):
    """Classes and rows of pixels. Red is a tenth of full brightness for each class number."""
    classes = np.array([1, 9, 3, 9, 1, 0], np.uint8)
    source = np.random.default_rng(CIFAR_BATCHES.index(name))
    rows = source.integers(256, size=(len(classes), 3072), dtype=np.uint8)
    rows[:, :1024] = 25 * classes[:, None]
    return classes, rows


def cifar(root):
    root.mkdir(parents=True, exist_ok=True)
    for name in CIFAR_BATCHES:
        (root / f"{name}.bin").write_bytes(np.column_stack(cifar_batch(name)).tobytes())
    return root


def coco(root, count=12):
    """Each object fills the left half of its photograph. Red is 1 for a bus and 2 for a dog."""
    outlines = [
        [[0, 0, 100, 0, 100, 200, 0, 200]],
        {"size": [200, 200], "counts": [0, 20_000, 20_000]},
    ]
    categories = [{"id": 1, "name": "bus"}, {"id": 2, "name": "dog"}, {"id": 3, "name": "person"}]
    (root / "annotations").mkdir(parents=True)
    for split, size in (("train2017", count), ("val2017", 4)):
        images, annotations = [], []
        for number in range(size):
            kind = 1 + number % 2
            picture(root / split / f"{number}.jpg", kind, 4, (200, 200))
            images.append({"id": number, "file_name": f"{number}.jpg", "height": 200, "width": 200})
            own = {"image_id": number, "segmentation": outlines[number // 2 % 2], "iscrowd": 0}
            annotations += [
                own | {"category_id": kind, "area": 20_000},
                own | {"category_id": 3 - kind, "area": 15_000},
                own | {"category_id": 3, "area": 30_000},
                own | {"category_id": 3 - kind, "area": 35_000, "iscrowd": 1},
            ]
        document = {"images": images, "annotations": annotations, "categories": categories}
        (root / "annotations" / f"instances_{split}.json").write_text(json.dumps(document))
    return root


def config(dataset="folder", root=None, **fields):
    usual = {"method": "erm", "network": "mlp", "hidden": 4, "steps": 2}
    return RunConfig(dataset=dataset, data=root, **usual | fields).resolve()


def load(dataset="folder", root=None, observer=ignore, **fields):
    return datasets.get(dataset).load(config(dataset, root, **fields), CPU, observer)


def images(environment):
    return environment.inputs(environment.all_indices())


def numbers(environment, channel):
    """What `picture` wrote in a channel of each image."""
    return (images(environment)[:, channel, 0, 0] * 255 / STEP).round().long()


def identities(*environments):
    return [image.numpy().tobytes() for each in environments for image in images(each)]
