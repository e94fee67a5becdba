"""Networks: building, saving and loading them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from irm_core.common import IrmLabError
from irm_core.models import pretrained
from irm_core.models.convnet import ConvNet
from irm_core.models.front import FrozenFeatures, Resize
from irm_core.models.kinds import NETWORKS, Architecture
from irm_core.models.mlp import Mlp
from irm_core.models.network import Body, Network, SideBySide, initialise
from irm_core.models.resnet import ResNet18

_BODIES: dict[str, Callable[[Architecture], Body]] = {
    "mlp": Mlp,
    "convnet": ConvNet,
    "resnet18": ResNet18,
}
# A run on frozen features stores their scaling, and only the hash of the weights that made them.
_SCALING, _EXTRACTOR = "features.scaling", "features.weights_sha256"


def build(architecture: Architecture, source: torch.Generator) -> Network:
    """A network on the CPU, whose first weights depend on `source` alone."""
    network = _blank(architecture)
    initialise(network, source)
    for body in network.modules():
        if isinstance(body, ResNet18):
            body.load_pretrained()
    return network


def serialise(network: Network, scaling: Tensor | None = None) -> bytes:
    """The weights as CPU tensors, so that they load on a machine with no GPU."""
    tensors = network.state_dict()
    if scaling is not None:
        tensors |= {_SCALING: scaling, _EXTRACTOR: _extractor_hash()}
    return safetensors.torch.save({name: t.cpu().contiguous() for name, t in tensors.items()})


def load(architecture: Mapping[str, Any], weights: Path) -> nn.Module:
    """Images in [0, 1] go in. Photographs may have any size."""
    shape = Architecture.from_dict(architecture)
    network, frozen = _blank(shape), NETWORKS[shape.network].frozen
    try:
        tensors = safetensors.torch.load(weights.read_bytes())
        extras = [tensors.pop(name) for name in (_SCALING, _EXTRACTOR) if frozen]
        network.load_state_dict(tensors)
    except (safetensors.SafetensorError, RuntimeError, KeyError) as error:
        raise IrmLabError(f"{weights} is damaged: {error}") from error
    if len(shape.input_shape) != 3 or shape.input_shape[0] != 3:
        return network.eval()
    size = shape.input_shape[1], shape.input_shape[2]
    if not frozen:
        return nn.Sequential(Resize(size), network).eval()
    scaling, extractor = extras
    if not extractor.equal(_extractor_hash()):
        raise IrmLabError(f"This run used other weights than those in {pretrained.weights_path()}.")
    return nn.Sequential(Resize(size), FrozenFeatures(size, scaling), network).eval()


def _blank(architecture: Architecture) -> Network:
    body = NETWORKS.named(architecture.network).body
    make = _BODIES[body] if isinstance(body, str) else body
    members = [make(architecture) for _ in range(architecture.members)]
    return Network(members[0] if len(members) == 1 else SideBySide(members), architecture)


def _extractor_hash() -> Tensor:
    return torch.tensor(list(bytes.fromhex(pretrained.weights_hash())), dtype=torch.uint8)
