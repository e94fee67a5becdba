"""What a model makes of a few fixed inputs, so that a page can show it at every checkpoint."""

import torch
from torch import Tensor, nn


@torch.no_grad()
def probe(model: nn.Module, inputs: Tensor | None) -> bytes:
    """For each input, the chance that a two-class model gives to label 1, in 256ths."""
    if inputs is None:
        return b""
    was_training = model.training
    chances = model.eval()(inputs)[:, 0].float().sigmoid().nan_to_num()
    model.train(was_training)
    return bytes((256 * chances).clamp(max=255).long().tolist())
