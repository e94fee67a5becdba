"""Boosted trees as tensors, so that they are stored and used like any network's body."""

import torch
from torch import Tensor

from irm_core.models.kinds import Architecture
from irm_core.models.network import Body

LEAVES = 31
NODES = 2 * LEAVES - 1


class Trees(Body):
    """It has `hidden` rounds, each with a tree for every logit. A leaf is its own child."""

    inputs: Tensor
    thresholds: Tensor
    children_of: Tensor
    values: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.width = architecture.logits
        count = architecture.hidden * self.width * NODES
        self.register_buffer("inputs", torch.zeros(count, dtype=torch.long))
        self.register_buffer("thresholds", torch.zeros(count))
        self.register_buffer("children_of", torch.arange(count).repeat(2, 1))
        self.register_buffer("values", torch.zeros(count))

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.flatten(1)
        nodes = torch.arange(0, len(self.values), NODES, device=rows.device).expand(len(rows), -1)
        for _ in range(LEAVES - 1):
            goes_right = rows.gather(1, self.inputs[nodes]) > self.thresholds[nodes]
            nodes, before = self.children_of[goes_right.long(), nodes], nodes
            if torch.equal(nodes, before):
                break
        return self.values[nodes].unflatten(1, (-1, self.width)).sum(dim=1)
