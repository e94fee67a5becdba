"""Networks: building, saving and loading them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from irm_core.errors import IrmLabError
from irm_core.models.mlp import Mlp
from irm_core.models.network import Architecture, Body, Network, SideBySide, initialise

__all__ = ["Architecture", "Network", "build", "load", "serialise"]

_BODIES: dict[str, Callable[[Architecture], Body]] = {"mlp": Mlp}


def build(architecture: Architecture, source: torch.Generator) -> Network:
    """A network on the CPU, whose first weights depend on `source` alone."""
    members = [_BODIES[architecture.network](architecture) for _ in range(architecture.members)]
    network = Network(members[0] if len(members) == 1 else SideBySide(members), architecture)
    initialise(network, source)
    return network


def serialise(network: Network) -> bytes:
    """The weights as CPU tensors, so that they load on a machine with no GPU."""
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return safetensors.torch.save(tensors)


def load(architecture: Mapping[str, Any], weights: Path) -> nn.Module:
    network = build(Architecture.from_dict(architecture), torch.Generator())
    try:
        network.load_state_dict(safetensors.torch.load(weights.read_bytes()))
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise IrmLabError(f"{weights} is damaged: {error}") from error
    return network.eval()
