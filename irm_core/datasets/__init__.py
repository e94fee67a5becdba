"""The datasets. Listing and describing them does not import torch."""

from irm_core import checks
from irm_core.datasets.base import Dataset
from irm_core.datasets.celeba import CelebA
from irm_core.datasets.cifar_mnist import CifarMnist
from irm_core.datasets.colored_fmnist import ColoredFmnist
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.colored_object import ColoredObject
from irm_core.datasets.domains import Pacs, Vlcs
from irm_core.datasets.folder import Folder

__all__ = ["DATASETS", "Dataset", "get"]

DATASETS: dict[str, Dataset] = {
    dataset.name: dataset
    for dataset in (
        ColoredMnist(),
        ColoredFmnist(),
        CifarMnist(),
        ColoredObject(),
        CelebA(),
        Pacs(),
        Vlcs(),
        Folder(),
    )
}


def get(name: str) -> Dataset:
    return DATASETS[checks.choice("dataset", name, DATASETS)]
