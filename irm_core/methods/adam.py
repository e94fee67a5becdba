"""Adam's state, around torch's fused kernel, which exists for the CPU, CUDA and MPS.

`torch.optim.Adam` calls the same kernel, but imports the compiler when it is first used (over a
second) and doubles the cost of a small step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

# The weights of blank pixels and dead units decay without end. Below 1e-38 they are subnormal, and
# a processor's arithmetic on them is many times slower, so they are made zero on the way there.
NEGLIGIBLE, STEPS_BETWEEN_CLEARING = 1e-30, 64


class Adam:
    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = list(parameters)
        self.shrink = 0.0
        """`step` adds this multiple of each parameter to its gradient."""
        self.reset()

    def reset(self) -> None:
        self._means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._strides = [mean.stride() for mean in self._means]
        self._steps = 0
        self._counter = torch.zeros((), dtype=torch.float32, device=self.parameters[0].device)

    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        self._move(self.parameters, gradients, rate)

    def directions(self, gradients: Sequence[Tensor]) -> list[Tensor]:
        """Advance the moments, and return what `step` would subtract at a rate of 1."""
        moves = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._move(moves, gradients, 1.0)
        return [move.neg_() for move in moves]

    def _move(self, targets: list[Tensor], gradients: Sequence[Tensor], rate: float) -> None:
        # The kernel walks raw memory, so a gradient must be laid out as its parameter is.
        aligned = [
            gradient if gradient.stride() == strides else torch.empty_like(target).copy_(gradient)
            for gradient, target, strides in zip(gradients, targets, self._strides, strict=True)
        ]
        self._steps += 1
        if self._steps % STEPS_BETWEEN_CLEARING == 0 and self._counter.is_cpu:
            for values in (*self.parameters, *self._means, *self._squares):
                values.masked_fill_(values.abs() < NEGLIGIBLE, 0)
        torch._fused_adam_(
            targets,
            aligned,
            self._means,
            self._squares,
            [],
            [self._counter.fill_(self._steps)] * len(targets),
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self.shrink,
            eps=1e-8,
            maximize=False,
        )
