"""Products with a fixed matrix that is mostly zeros, as the pixels of digits are.

Listing its other entries costs more than one product saves, so this is for a batch that repeats.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

# Measured at widths 64 and 390: three times as fast at 19% (digits), and level at 50% (clothing).
MAX_DENSITY = 1 / 3


class _Entries(NamedTuple):
    columns: Tensor
    row_starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: Tensor) -> _Entries:
        rows, columns = matrix.nonzero(as_tuple=True)
        counts = matrix.count_nonzero(dim=1)
        return cls(columns.int(), (counts.cumsum(0) - counts).int(), matrix[rows, columns])


class SparseInputs(NamedTuple):
    """Inputs with a last column of ones, for the bias, listed by row and by column."""

    by_row: _Entries
    by_column: _Entries

    @classmethod
    def if_worthwhile(cls, inputs: Tensor) -> SparseInputs | None:
        if not len(inputs) or inputs.count_nonzero() > MAX_DENSITY * inputs.numel():
            return None
        with_ones = functional.pad(inputs, (0, 1), value=1.0)
        return cls(_Entries.of(with_ones), _Entries.of(with_ones.T))

    def linear(self, weight: Tensor, bias: Tensor) -> Tensor:
        return _Product.apply(torch.cat([weight.T, bias[None]]), *self)


class _Product(torch.autograd.Function):
    """embedding_bag is torch's fast kernel for this, but its own backward pass sorts each time."""

    @staticmethod
    def forward(context: Any, dense: Tensor, entries: _Entries, transposed: _Entries) -> Tensor:
        context.swapped = transposed, entries
        columns, starts, values = entries
        table = dense.detach().contiguous()
        return functional.embedding_bag(
            columns, table, starts, mode="sum", per_sample_weights=values
        )

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Product.apply(gradients[0], *context.swapped), None, None
