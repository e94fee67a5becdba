"""The datasets. Listing and describing them does not import torch."""

from irm_core import checks
from irm_core.datasets.base import Dataset
from irm_core.datasets.colored_mnist import ColoredMnist

__all__ = ["DATASETS", "Dataset", "get"]

DATASETS: dict[str, Dataset] = {dataset.name: dataset for dataset in [ColoredMnist()]}


def get(name: str) -> Dataset:
    return DATASETS[checks.choice("dataset", name, DATASETS)]
