"""An MLP on a processor takes a batch in pieces, without its empty channels and blank pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn

from irm_core.batches.sparse import SparseInputs
from irm_core.datasets.environments import Environment
from irm_core.datasets.shifts.colouring import ColouredEnvironment
from irm_core.models.mlp import Mlp
from irm_core.models.network import Network

# At width 390, the activations of this many rows still fit in the processor's cache.
PIECE_ROWS = 2048


@dataclass(frozen=True)
class OneChannel:
    """Images that are zero in every channel but one. To an MLP, it passes for their tensor."""

    pixels: Tensor  # rows × (height · width)
    channel: int
    sparse: SparseInputs | None

    def sum(self, dim: int) -> OneChannel:
        return OneChannel(self.pixels, 0, self.sparse)

    def flatten(self, start: int) -> OneChannel:
        return self

    @classmethod
    def __torch_function__(cls, linear: Any, types: Any, arguments: Any, _: Any = None) -> Tensor:
        self, weight, bias = arguments
        size = self.pixels.shape[1]
        weight = weight.narrow(1, self.channel * size, size)
        if self.sparse and not torch.is_autocast_enabled("cpu"):
            return self.sparse.linear(weight, bias)
        return linear(self.pixels, weight, bias)


def takes_pieces(model: nn.Module) -> bool:
    """A GPU is faster with one large pass, and batch norm needs its batch whole."""
    on_processor = isinstance(model, Network) and model.head.weight.device.type == "cpu"
    return on_processor and any(isinstance(part, Mlp) for part in model.modules())


def pieces(
    environment: Environment, rows: Tensor, repeats: bool = False
) -> tuple[list[Tensor], Tensor]:
    """The inputs in pieces, and the rows in their new order. `repeats` is for a full batch."""
    if not isinstance(environment, ColouredEnvironment):
        return [environment.inputs(part) for part in rows.split(PIECE_ROWS)], rows
    is_colour_1 = rows >= environment.first_of_colour_1
    by_colour, found = [rows[~is_colour_1], rows[is_colour_1]], []
    for colour, own in enumerate(by_colour):
        for pixels in (environment.grey(part).flatten(1) for part in own.split(PIECE_ROWS)):
            sparse = SparseInputs.if_worthwhile(pixels) if repeats else None
            found.append(cast(Tensor, OneChannel(pixels, colour, sparse)))
    return found, torch.cat(by_colour)
