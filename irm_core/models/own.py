"""A user's torch module as the body of a network."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from irm_core.common import InputError, describe
from irm_core.models.kinds import NETWORKS, Architecture
from irm_core.models.network import Body, Network

_PROBE_ROWS = 3


class OwnBody(Body):
    """It keeps the first weights that the user's function gave it, which may be pretrained."""

    def __init__(self, architecture: Architecture, source: torch.Generator) -> None:
        super().__init__()
        kind = NETWORKS.named(architecture.network)
        assert kind.factory
        self.sum_channels, self.revision = architecture.sum_channels, kind.revision
        self._seed, self._passes = int(torch.randint(2**62, (), generator=source)), 0
        shape = architecture.input_shape
        shape = (1, *shape[1:]) if self.sum_channels else shape
        try:
            with _seeded(self._seed, torch.device("cpu")):
                made = kind.factory(shape)
                if not isinstance(made, nn.Module):
                    raise TypeError(f"it returns a {type(made).__name__}, not a torch.nn.Module")
                # The function may return the same module every time, which must stay untrained.
                self.module = copy.deepcopy(made).cpu()
                self._in_eval = [
                    name for name, part in self.module.named_modules() if not part.training
                ]
                with torch.no_grad():  # this also gives lazy layers their weights
                    features = self.module.eval()(torch.zeros(_PROBE_ROWS, *shape))
        except Exception as error:
            raise InputError(
                f"The network {kind.name} fails on inputs of shape {shape}. {describe(error)}"
            ) from error
        found = tuple(features.shape) if isinstance(features, Tensor) else type(features).__name__
        if isinstance(found, str) or len(found) != 2 or found[0] != _PROBE_ROWS or not found[1]:
            raise InputError(
                f"The network {kind.name} must give a row of features for each input, N×d; for "
                f"{_PROBE_ROWS} inputs it gives {found}. End it with torch.nn.Flatten()."
            )
        self.width = found[1]
        _set_frozen_weights_aside(self.module)
        self.train()

    def train(self, mode: bool = True) -> Self:
        """What the user put in evaluation mode, such as a pretrained batch norm, stays in it."""
        super().train(mode)
        for name in self._in_eval:
            self.module.get_submodule(name).training = False
        return self

    def forward(self, inputs: Tensor) -> Tensor:
        self._passes += self.training
        with _seeded(self._seed + self.training * self._passes, inputs.device):
            return self.module(inputs.sum(dim=1, keepdim=True) if self.sum_channels else inputs)


def sample_outputs(network: Network) -> Tensor:
    """On fixed, made-up inputs, so that a later edit shows. None of the user's rows is kept."""
    source, shape = np.random.RandomState(0), (4, *network.architecture.input_shape)
    model, found = copy.deepcopy(network).cpu().eval(), [torch.zeros(0)]
    for inputs in (source.random(shape), source.normal(size=shape), source.normal(0, 10, shape)):
        # A network may refuse values that its own data never has.
        with suppress(Exception), torch.no_grad():
            found.append(model(torch.from_numpy(inputs).float()).flatten())
    return torch.cat(found)


def gives(network: Network, outputs: Tensor) -> bool:
    """Another processor may round differently."""
    now = sample_outputs(network)
    return 0 < len(now) == len(outputs) and now.allclose(outputs, 1e-3, 1e-4, equal_nan=True)


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Layers such as dropout know only torch's global generator. It is put back afterwards."""
    on_processor = device.type == "cpu"
    with torch.random.fork_rng([] if on_processor else [device], device_type=device.type):
        (torch.default_generator.manual_seed if on_processor else torch.manual_seed)(seed)
        yield


def _set_frozen_weights_aside(module: nn.Module) -> None:
    """As buffers they are still stored, but no method trains, shrinks or prunes them."""
    for part in module.modules():
        for name, weight in list(part.named_parameters(recurse=False)):
            if not weight.requires_grad:
                delattr(part, name)
                part.register_buffer(name, weight.data)
