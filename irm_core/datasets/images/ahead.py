"""Photographs are fetched ahead. Their indices stay on the processor, so nothing waits for them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeGuard

import torch
from torch import Tensor

from irm_core.datasets.environments import Environment
from irm_core.datasets.images.streaming import StreamedEnvironment


def are_streamed(environments: Sequence[Environment]) -> TypeGuard[Sequence[StreamedEnvironment]]:
    return all(isinstance(environment, StreamedEnvironment) for environment in environments)


def for_steps(
    environments: Sequence[StreamedEnvironment], streams: Sequence[Iterator[Tensor]]
) -> Iterator[tuple[Tensor, list[Tensor]]]:
    """Each step's images, and each environment's indices on the device."""
    first = environments[0]
    asked, delivered = itertools.tee(zip(*streams, strict=True))
    rows = (
        [row for env, own in zip(environments, step, strict=True) for row in env.rows_of(own)]
        for step in asked
    )
    images = first.stream.for_training(rows, first.augmentation)
    for inputs, step in zip(images, delivered, strict=True):
        yield inputs, [_sent(own, inputs.device) for own in step]


def for_scoring(environment: Environment, indices: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """The inputs of these examples in turn, each batch with its indices."""
    batches = indices.split(environment.rows_at_once)
    if not isinstance(environment, StreamedEnvironment):
        return ((environment.inputs(rows), rows) for rows in batches)
    rows = map(environment.rows_of, indices.cpu().split(environment.rows_at_once))
    return zip(environment.stream.for_scoring(rows), batches, strict=True)


def _sent(indices: Tensor, device: torch.device) -> Tensor:
    """A copy from ordinary memory would wait for the GPU to finish the last step."""
    if device.type != "cuda":
        return indices.to(device)
    return indices.pin_memory().to(device, non_blocking=True)
