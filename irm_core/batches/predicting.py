"""A network's answers: on an environment, or on a few fixed inputs that a page shows."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from irm_core.batches.pieces import pieces, takes_pieces
from irm_core.datasets.environments import Environment
from irm_core.datasets.images.loading import ending_loaders
from irm_core.datasets.images.streaming import for_scoring


def answers(logits: Tensor) -> Tensor:
    return (logits[:, 0] > 0).long() if logits.shape[1] == 1 else logits.argmax(dim=1)


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Without gradients. Afterwards each of its modules is in the mode that it was in."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes.items():
            module.training = training


def predict(model: nn.Module, environment: Environment, indices: Tensor | None = None) -> Tensor:
    """The model's answer for each example, in evaluation mode."""
    return answers(logits_of(model, environment, indices))


def logits_of(model: nn.Module, environment: Environment, indices: Tensor | None = None) -> Tensor:
    indices = environment.all_indices() if indices is None else indices
    batches = (
        (pieces(environment, rows) for rows in indices.split(environment.rows_at_once))
        if takes_pieces(model) and environment.resident
        else (([inputs], rows) for inputs, rows in for_scoring(environment, indices))
    )
    with evaluating(model), ending_loaders():
        done = [(torch.cat([model(part) for part in parts]), rows) for parts, rows in batches]
    logits, rows = map(torch.cat, zip(*done, strict=True))
    return logits.new_empty(len(environment), logits.shape[1]).index_copy_(0, rows, logits)[indices]


def probe(model: nn.Module, inputs: Tensor | None) -> bytes:
    """For each input, the chance that a two-class model gives to label 1, in 256ths."""
    if inputs is None:
        return b""
    with evaluating(model):
        chances = model(inputs)[:, 0].float().sigmoid().nan_to_num()
    return bytes((256 * chances).clamp(max=255).long().tolist())
