"""Make a bundled 14×14 image set from the four official IDX files.

python scripts/bundle_images.py FOLDER irm_core/assets/mnist.npz
"""

import gzip
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

IMAGE_HEADER_BYTES = 16
LABEL_HEADER_BYTES = 8


def read_idx(path: Path, header_bytes: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def bundle(folder: Path, target: Path) -> None:
    arrays = {}
    for split, prefix in [("train", "train"), ("test", "t10k")]:
        images = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", IMAGE_HEADER_BYTES)
        arrays[f"{split}_images"] = images.reshape(-1, 28, 28)[:, ::2, ::2]
        arrays[f"{split}_classes"] = read_idx(
            folder / f"{prefix}-labels-idx1-ubyte.gz", LABEL_HEADER_BYTES
        )
    np.savez_compressed(target, allow_pickle=False, **arrays)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]))
