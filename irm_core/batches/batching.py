"""Batches: which examples a step sees, and how they go through the network."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from irm_core.batches.pieces import pieces, takes_pieces
from irm_core.datasets.environments import Environment
from irm_core.models.network import Network

# Below this batch size, the extra operations of going piece by piece cost more than they save.
MIN_BATCH_FOR_PIECES = 1024

Layer = Callable[[Tensor], Tensor]


def index_stream(environment: Environment, size: int, source: torch.Generator) -> Iterator[Tensor]:
    """Batches without end, reshuffled for every pass. A short last batch is dropped."""
    count = len(environment)
    if size >= count:
        yield from itertools.repeat(environment.all_indices())
    while True:
        order = torch.randperm(count, generator=source).to(environment.labels.device)
        for start in range(0, count - size + 1, size):
            yield order[start : start + size]


@dataclass(frozen=True)
class Batch:
    """One step's examples. Each list has an entry for each environment."""

    inputs: Tensor | list[list[Tensor]]
    """Every environment in one tensor, or each environment's pieces."""
    labels: list[Tensor]
    weights: Sequence[Tensor | None]

    @property
    def sizes(self) -> list[int]:
        return [labels.shape[0] for labels in self.labels]

    def through(self, body: Layer, head: Layer) -> tuple[list[list[Tensor]], list[Tensor]]:
        """Each environment's features, in parts, and its logits."""
        features: list[list[Tensor]] = []
        logits: list[Tensor] = []
        if isinstance(self.inputs, Tensor):
            joined = body(self.inputs)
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
    in_pieces = takes_pieces(network) and size >= MIN_BATCH_FOR_PIECES
    repeats = all(env.resident and size >= len(env) for env in environments)

    def gather(chosen: Sequence[Tensor]) -> Batch:
        inputs: Tensor | list[list[Tensor]]
        if in_pieces:
            parts = [pieces(*pair, repeats) for pair in zip(environments, chosen, strict=True)]
            inputs, chosen = [own for own, _ in parts], [rows for _, rows in parts]
        else:
            inputs = torch.cat(
                [env.inputs(rows) for env, rows in zip(environments, chosen, strict=True)]
            )
        return Batch(
            inputs,
            _rows_of([env.labels for env in environments], chosen),
            _rows_of(weights, chosen) if weights else [None] * len(chosen),
        )

    streams = zip(*(index_stream(env, size, source) for env in environments), strict=True)
    return itertools.repeat(gather(next(streams))) if repeats else map(gather, streams)


def _rows_of(columns: Sequence[Tensor], chosen: Sequence[Tensor]) -> list[Tensor]:
    return [column.index_select(0, rows) for column, rows in zip(columns, chosen, strict=True)]
