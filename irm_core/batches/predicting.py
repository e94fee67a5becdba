"""A network's answers on an environment."""

import torch
from torch import Tensor, nn

from irm_core.batches.pieces import pieces, takes_pieces
from irm_core.datasets.environments import Environment
from irm_core.datasets.images.streaming import for_scoring


def answers(logits: Tensor) -> Tensor:
    return (logits[:, 0] > 0).long() if logits.shape[1] == 1 else logits.argmax(dim=1)


@torch.no_grad()
def predict(model: nn.Module, environment: Environment, indices: Tensor | None = None) -> Tensor:
    """The model's answer for each example, in evaluation mode."""
    indices = environment.all_indices() if indices is None else indices
    predictions = torch.empty_like(environment.labels)
    was_training = model.training
    model.eval()
    batches = (
        (pieces(environment, rows) for rows in indices.split(environment.rows_at_once))
        if takes_pieces(model) and environment.resident
        else (([inputs], rows) for inputs, rows in for_scoring(environment, indices))
    )
    for parts, rows in batches:
        predictions[rows] = answers(torch.cat([model(part) for part in parts]))
    model.train(was_training)
    return predictions[indices]
