"""The file of ImageNet weights for ResNet-18."""

from pathlib import Path

from irm_core.common import InputError
from irm_core.common.files import file_hash
from irm_core.common.paths import data_folder

REPOSITORY = "timm/resnet18.a1_in1k"
FILE = "resnet18.safetensors"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
BYTES = 46_807_446


def weights_path() -> Path:
    return data_folder() / FILE


def weights_hash() -> str:
    """Raises InputError if the weights are not there."""
    path = weights_path()
    try:
        return file_hash(path)
    except OSError as error:
        raise InputError(
            f"The pretrained ResNet-18 weights are not at {path}. Get them "
            f"({BYTES / 1e6:.0f} MB) on the Datasets page or with `irm-lab data --download "
            "weights`, or choose a network that needs none, such as convnet."
        ) from error


def weights_notes() -> tuple[str, ...]:
    if weights_hash() == SHA256:
        return ()
    return (f"Stand-in weights: {weights_path().name} is not {REPOSITORY}.",)
