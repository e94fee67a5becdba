"""Networks: building, saving and loading them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn

from irm_core.common import IrmLabError
from irm_core.models import backbones
from irm_core.models.convnet import ConvNet
from irm_core.models.front import FrozenFeatures, Resize, Scale
from irm_core.models.kinds import DEFAULT_BACKBONE, NETWORKS, Architecture
from irm_core.models.mlp import Mlp
from irm_core.models.network import Body, Inputs, Network, SideBySide, initialise
from irm_core.models.own import OwnBody, gives, sample_outputs
from irm_core.models.resnet import ResNet18
from irm_core.models.trees import Trees

_BODIES: dict[str, Callable[[Architecture], Body]] = {
    "none": Inputs,
    "mlp": Mlp,
    "convnet": ConvNet,
    "resnet18": ResNet18,
    "trees": Trees,
}
# Stored beside the weights. Of a backbone and of a user's code, there is only the hash.
_SCALING, _EXTRACTOR = "features.scaling", "features.weights_sha256"
_ENCODER, _REVISION, _OUTPUTS = "table.encoder", "network.revision", "network.outputs"


class Stored(NamedTuple):
    network: Network
    scaling: Tensor | None
    extractor: str
    """The hash of the backbone that gave it its features, if one did."""
    encoder: str
    """How a table's columns become its inputs, as JSON, if it was trained on one."""


def build(architecture: Architecture, source: torch.Generator) -> Network:
    """A network on the CPU, whose first weights depend on `source` alone."""
    network = _blank(architecture, source)
    initialise(network.head if _revision_of(network) else network, source)
    for body in network.modules():
        if isinstance(body, ResNet18) and body.pretrained:
            body.backbone.load_pretrained()
    return network


def serialise(network: Network, scaling: Tensor | None = None, encoder: str = "") -> bytes:
    """The weights as CPU tensors, so that they load on a machine with no GPU."""
    shape, tensors = network.architecture, dict(network.state_dict())
    extras = {_ENCODER: encoder.encode(), _REVISION: _revision_of(network).encode()}
    if scaling is not None:
        tensors[_SCALING] = scaling
    if _revision_of(network):
        tensors[_OUTPUTS] = sample_outputs(network)
    if NETWORKS[shape.network].frozen:
        extras[_EXTRACTOR] = bytes.fromhex(backbones.weights_hash(shape.backbone))
    for name, contents in extras.items():
        if contents:
            tensors[name] = torch.frombuffer(bytearray(contents), dtype=torch.uint8)
    # Copied, because safetensors refuses layers that share their weights.
    copies = {name: t.to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    return safetensors.torch.save(copies)


def read(architecture: Mapping[str, Any], weights: Path) -> Stored:
    """The bare network, in evaluation mode, and what was stored with it."""
    shape = Architecture.from_dict(architecture)
    if shape.network not in NETWORKS:
        raise IrmLabError(
            f"This run's weights belong to the network {shape.network}, which is not registered. "
            "Run the code that registers it, or load its file as a plug-in (--plugin FILE)."
        )
    network, is_edited = _blank(shape, torch.Generator()), False
    try:
        tensors = safetensors.torch.load(weights.read_bytes())
        scaling, outputs = tensors.pop(_SCALING, None), tensors.pop(_OUTPUTS, None)
        extractor, encoder, revision = (
            tensors.pop(name).numpy().tobytes() if name in tensors else b""
            for name in (_EXTRACTOR, _ENCODER, _REVISION)
        )
        is_edited = revision.decode() != _revision_of(network)
        network.load_state_dict(tensors)
        if NETWORKS[shape.network].frozen and scaling is None:
            raise KeyError(_SCALING)
        stored = Stored(network.eval(), scaling, extractor.hex(), encoder.decode())
    except (safetensors.SafetensorError, RuntimeError, KeyError, UnicodeError) as error:
        if is_edited:
            raise IrmLabError(
                f"The network {shape.network} was edited after this run, and its weights do not "
                "fit it. Register it as it was, or train again."
            ) from error
        raise IrmLabError(f"{weights} is damaged: {error}") from error
    if is_edited and not (outputs is not None and gives(network, outputs)):
        doubt = "kept no outputs to check it by" if outputs is None else "got other outputs from it"
        raise IrmLabError(
            f"The network {shape.network} was edited after this run, which {doubt}. Register it "
            "as it was, or train again."
        )
    return stored


def load(architecture: Mapping[str, Any], weights: Path) -> nn.Module:
    """Images in [0, 1] go in, or rows of numbers. Photographs may have any size."""
    network, scaling, extractor, encoder = read(architecture, weights)
    shape = network.architecture
    if encoder or len(shape.input_shape) != 3 or shape.input_shape[0] != 3:
        return network if scaling is None else nn.Sequential(Scale(scaling), network).eval()
    size = shape.input_shape[1], shape.input_shape[2]
    if scaling is None:
        return nn.Sequential(Resize(size), network).eval()
    if extractor != backbones.weights_hash(shape.backbone):
        raise IrmLabError(
            f"This run used other weights for {shape.backbone or DEFAULT_BACKBONE} than those in "
            "the data folder."
        )
    return nn.Sequential(FrozenFeatures(size, scaling, shape.backbone), network).eval()


def _blank(architecture: Architecture, source: torch.Generator) -> Network:
    kind = NETWORKS.named(architecture.network)
    body = _BODIES[architecture.body or kind.body]
    with torch.random.fork_rng(devices=[]):  # a new layer draws from the global generator
        members = [
            OwnBody(architecture, source) if kind.factory else body(architecture)
            for _ in range(architecture.members)
        ]
        return Network(members[0] if len(members) == 1 else SideBySide(members), architecture)


def _revision_of(network: Network) -> str:
    """Empty, unless its body is the user's."""
    return next((body.revision for body in network.modules() if isinstance(body, OwnBody)), "")
