"""The datasets. Listing and describing them does not import torch."""

from irm_core.code_hash import watch
from irm_core.common.registry import Registry
from irm_core.datasets.base import Dataset
from irm_core.datasets.celeba import CelebA
from irm_core.datasets.cifar_mnist import CifarMnist
from irm_core.datasets.colored_fmnist import ColoredFmnist
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.colored_object import ColoredObject
from irm_core.datasets.folder import Folder
from irm_core.datasets.marked_mnist import MarkedMnist
from irm_core.datasets.pacs import Pacs
from irm_core.datasets.table import TableDataset
from irm_core.datasets.two_cues import TwoCues
from irm_core.datasets.vlcs import Vlcs

__all__ = ["DATASETS", "Dataset", "get", "register"]

DATASETS: Registry[Dataset] = Registry(
    "dataset",
    *(ColoredMnist(), ColoredFmnist(), CifarMnist(), ColoredObject(), CelebA(), Pacs(), Vlcs()),
    Folder(),
    newer=[TableDataset(), TwoCues(), MarkedMnist()],
)


def get(name: str) -> Dataset:
    return DATASETS.named(name)


def register(dataset: type[Dataset]) -> type[Dataset]:
    """Make a user's dataset available by its name. Use it as a class decorator."""
    DATASETS.add(dataset(), dataset.__name__)
    watch(dataset)
    return dataset
