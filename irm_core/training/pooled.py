"""Several environments as plain arrays, for scikit-learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from irm_core.datasets.environments import Environment


class Pooled(NamedTuple):
    inputs: NDArray[Any]
    labels: NDArray[np.int64]
    environments: NDArray[np.int64]
    units: NDArray[np.int64]
    """Each row's person or case. A row without one is its own."""

    @classmethod
    def of(cls, parts: Sequence[Environment]) -> Self:
        inputs = torch.cat([part.inputs(part.all_indices()).flatten(1).cpu() for part in parts])
        units = [part.units for part in parts if part.units is not None]
        return cls(
            inputs.numpy(),
            torch.cat([part.labels.cpu() for part in parts]).numpy(),
            np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            torch.cat(units).numpy() if units else np.arange(len(inputs)),
        )

    def take(self, rows: NDArray[np.int64]) -> Self:
        return type(self)(
            self.inputs[rows], self.labels[rows], self.environments[rows], self.units[rows]
        )

    def at_most(self, count: int) -> Self:
        """A random sample, which is the same every time."""
        return self.take(np.sort(np.random.RandomState(0).permutation(len(self.labels))[:count]))
