"""A network's answers on an environment."""

import torch
from torch import Tensor, nn

from irm_core.batches.pieces import pieces, takes_pieces
from irm_core.datasets.environments import Environment


def answers(logits: Tensor) -> Tensor:
    return (logits[:, 0] > 0).long() if logits.shape[1] == 1 else logits.argmax(dim=1)


@torch.no_grad()
def predict(model: nn.Module, environment: Environment, indices: Tensor | None = None) -> Tensor:
    """The model's answer for each example, in evaluation mode."""
    indices = environment.all_indices() if indices is None else indices
    in_pieces = takes_pieces(model)
    predictions = torch.empty_like(environment.labels)
    was_training = model.training
    model.eval()
    for rows in indices.split(environment.rows_at_once):
        parts, rows = pieces(environment, rows) if in_pieces else ([environment.inputs(rows)], rows)
        predictions[rows] = answers(torch.cat([model(part) for part in parts]))
    model.train(was_training)
    return predictions[indices]
