"""Adam's state, around torch's fused kernel.

`torch.optim.Adam` calls the same function, but imports the compiler when it is first used (over a
second) and doubles the cost of a small step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = list(parameters)
        self._fused = self.parameters[0].device.type in ("cpu", "cuda")
        self.reset()

    def reset(self) -> None:
        self._means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        # The unfused code reads its counters on the host, so there they stay on it.
        device = self.parameters[0].device if self._fused else "cpu"
        self._counters = [torch.zeros((), device=device) for _ in self.parameters]

    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        self._move(self.parameters, gradients, rate)

    def directions(self, gradients: Sequence[Tensor]) -> list[Tensor]:
        """Advance the moments, and return what `step` would subtract at a rate of 1."""
        moves = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._move(moves, gradients, 1.0)
        return [move.neg_() for move in moves]

    def _move(self, targets: list[Tensor], gradients: Sequence[Tensor], rate: float) -> None:
        # The fused kernel walks raw memory, and autograd may return a transposed gradient.
        adam(
            targets,
            [gradient.contiguous() for gradient in gradients],
            self._means,
            self._squares,
            [],
            self._counters,
            fused=self._fused,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
