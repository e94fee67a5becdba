"""Batches: which examples a step sees, and how they go through the network."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from irm_core.batches.pieces import pieces, takes_pieces
from irm_core.datasets.environments import Environment
from irm_core.datasets.images.streaming import are_streamed, for_steps
from irm_core.models.network import Network

# Below this batch size, the extra operations of going piece by piece cost more than they save.
MIN_BATCH_FOR_PIECES = 1024

Layer = Callable[[Tensor], Tensor]


def index_stream(
    environment: Environment, size: int, source: torch.Generator, device: str | None = None
) -> Iterator[Tensor]:
    """Batches without end, reshuffled for every pass. A short last batch is dropped."""
    count, place = len(environment), device or environment.labels.device
    if size >= count:
        yield from itertools.repeat(torch.arange(count, device=place))
    while True:
        order = torch.randperm(count, generator=source).to(place)
        for start in range(0, count - size + 1, size):
            yield order[start : start + size]


@dataclass(frozen=True)
class Batch:
    """One step's examples. Each list has an entry for each environment."""

    inputs: Tensor | list[list[Tensor]]
    """Every environment in one tensor, or each environment's pieces."""
    labels: list[Tensor]
    weights: Sequence[Tensor | None]
    indices: Sequence[Tensor]

    @property
    def sizes(self) -> list[int]:
        return [labels.shape[0] for labels in self.labels]

    def through(self, body: Layer, head: Layer) -> tuple[list[list[Tensor]], list[Tensor]]:
        """Each environment's features, in parts, and its logits."""
        features: list[list[Tensor]] = []
        logits: list[Tensor] = []
        if isinstance(self.inputs, Tensor):
            # On MPS, batch norm's gradient is wrong for channels-last images (pytorch#175189).
            joined = body(self.inputs.contiguous() if self.inputs.is_mps else self.inputs)
            features = [[part] for part in joined.split_with_sizes(self.sizes)]
            logits = list(head(joined).split_with_sizes(self.sizes))
        else:
            for parts in self.inputs:
                # Each piece goes through the head while it is still in the cache.
                passes = [(part, head(part)) for part in map(body, parts)]
                features.append([part for part, _ in passes])
                logits.append(torch.cat([part for _, part in passes]))
        return features, logits


def batches(
    environments: Sequence[Environment],
    size: int,
    source: torch.Generator,
    *,
    weights: Sequence[Tensor] | None,
    network: Network,
) -> Iterator[Batch]:
    """Each batch has `size` examples from each environment, or all of a smaller one."""
    if are_streamed(environments):
        streams = [index_stream(environment, size, source, "cpu") for environment in environments]
        for images, rows in for_steps(environments, streams):
            (labels,) = _by_step([environment.labels for environment in environments], rows, 1)
            yield Batch(images, labels, _by_step(weights, rows, 1)[0], rows)

    in_pieces = takes_pieces(network) and size >= MIN_BATCH_FOR_PIECES
    repeats = all(env.resident and size >= len(env) for env in environments)

    streams = [index_stream(environment, size, source) for environment in environments]
    ahead = 1 if repeats or in_pieces else _steps_drawn_together(environments, size)

    def draw() -> list[Batch]:
        # One step's draws at a time, since the environments share the source.
        steps = [[next(stream) for stream in streams] for _ in range(ahead)]
        chosen = [torch.cat(rows) for rows in zip(*steps, strict=True)]
        inputs: Sequence[Tensor | list[list[Tensor]]]
        if in_pieces:
            parts = [pieces(*pair, repeats) for pair in zip(environments, chosen, strict=True)]
            inputs, chosen = [[own for own, _ in parts]], [rows for _, rows in parts]
        else:
            own = [env.inputs(rows) for env, rows in zip(environments, chosen, strict=True)]
            inputs = _joined_by_step(own, ahead)
        labels = _by_step([env.labels for env in environments], chosen, ahead)
        indices = zip(*(rows.chunk(ahead) for rows in chosen), strict=True)
        return list(map(Batch, inputs, labels, _by_step(weights, chosen, ahead), indices))

    if repeats:
        yield from itertools.repeat(draw()[0])
    while True:
        yield from draw()


def _steps_drawn_together(environments: Sequence[Environment], size: int) -> int:
    """A small batch takes as many operations to draw as a large one, so several share them."""
    if not all(environment.resident for environment in environments):
        return 1
    rows = sum(min(size, len(environment)) for environment in environments)
    return max(1, environments[0].rows_at_once // rows)


def _joined_by_step(inputs: list[Tensor], steps: int) -> Sequence[Tensor]:
    if steps == 1:
        return [torch.cat(inputs)]  # this keeps a photograph's channels last in memory
    return torch.cat([own.unflatten(0, (steps, -1)) for own in inputs], dim=1).unbind()


def _by_step(
    columns: Sequence[Tensor] | None, chosen: Sequence[Tensor], steps: int
) -> list[list[Any]]:
    """For each step, each environment's chosen rows of its column."""
    if not columns:
        return [[None] * len(chosen)] * steps
    own = (column.index_select(0, rows) for column, rows in zip(columns, chosen, strict=True))
    return list(map(list, zip(*(part.chunk(steps) for part in own), strict=True)))
