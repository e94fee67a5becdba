"""The kinds of network: what they see and what they cost. Describing them needs no torch."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from irm_core.code_hash import source_hash
from irm_core.common import InputError, checks
from irm_core.common.registry import Registry

Size = tuple[int, int]
"""Height and width in pixels."""

Factory = Callable[[tuple[int, ...]], Any]
F = TypeVar("F", bound=Factory)

DEFAULT_BACKBONE = "resnet18"
FEATURE_WIDTH = 512
SMALL_SIDE = 64


@dataclass(frozen=True)
class Architecture:
    """All that is needed to rebuild a network, without its dataset or its method."""

    network: str
    input_shape: tuple[int, ...]
    classes: int
    hidden: int
    sum_channels: bool = False
    members: int = 1
    """Bodies side by side, with their features joined."""
    backbone: str | None = None
    features: int = FEATURE_WIDTH
    """How many the backbone gives, if the network is frozen."""
    body: str = ""
    """A baseline's, in place of the network's own."""
    left_out: tuple[str, ...] = ()
    """The columns that were found unstable, and have no say."""

    @property
    def inputs(self) -> int:
        return self.features if NETWORKS[self.network].frozen else math.prod(self.input_shape)

    @property
    def logits(self) -> int:
        """Two classes have one logit, positive for label 1. More have a logit each."""
        return 1 if self.classes == 2 else self.classes

    def to_dict(self) -> dict[str, Any]:
        values = {n: list(v) if isinstance(v, tuple) else v for n, v in vars(self).items()}
        if self.backbone is None:
            del values["backbone"], values["features"]
        if not self.body:
            del values["body"], values["left_out"]
        return values

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        lists = {name: tuple(values.get(name, ())) for name in ("input_shape", "left_out")}
        return cls(**{**values, **lists})


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    summary: str
    body: str = "mlp"
    pretrained: bool = False
    frozen: bool = False
    """Whether it trains on cached features, and not on pixels."""
    full_size: bool = True
    """If not, photographs are shrunk to SMALL_SIDE for it."""
    has_hidden: bool = True
    flops_per_pixel: float = 0
    bytes_per_pixel: float = 0
    """Memory of a training step, for each pixel of each image in it."""
    optimiser: Mapping[str, Any] = field(default_factory=dict)
    quick: Mapping[str, Any] = field(default_factory=dict)
    """What it changes in the quick preset."""
    factory: Factory | None = None
    """In place of `body`: a user's function from one input's shape to a module."""

    @property
    def revision(self) -> str:
        """Empty for our own networks. It changes with any edit to a user's."""
        return source_hash(self.factory) if self.factory else ""

    def defaults(self, preset: str) -> dict[str, Any]:
        return {"network": self.name, **self.optimiser, **(self.quick if preset == "quick" else {})}

    def input_size(self, size: Size) -> Size:
        """The size at which a dataset's images are handed to this network."""
        shrink = 1.0 if self.full_size else min(1.0, SMALL_SIDE / max(size))
        return round(size[0] * shrink), round(size[1] * shrink)

    def pixels(self, size: tuple[int, ...]) -> int:
        """The pixels that it works on for one image. A row of numbers is one pixel."""
        if len(size) != 2:
            return math.prod(size)
        height, width = pretrained_size(size) if self.pretrained else self.input_size(size)
        return height * width

    def flops(self, size: tuple[int, ...], hidden: int, colours: int = 3) -> float:
        """The arithmetic of one training example, forward and back."""
        if self.flops_per_pixel:
            return self.flops_per_pixel * self.pixels(size)
        inputs = FEATURE_WIDTH if self.frozen else colours * self.pixels(size)
        return 4 * inputs * hidden + 6 * hidden**2


_RESNET_RUN = {"batch_size": 32, "epochs": 10}

NETWORKS = Registry(
    "network",
    Kind(
        "resnet18-frozen",
        "MLP on frozen features",
        "A backbone's features are computed once and cached; after that a run takes seconds.",
        pretrained=True,
        frozen=True,
        # With less L2 or more steps it memorises its features, and no penalty is left to act.
        optimiser={"l2": 5e-3},
        quick={"batch_size": 1024, "steps": 200, "warmup": 0.3, "loss_gain": 3.0},
    ),
    Kind(
        "mlp",
        "MLP",
        "Two hidden layers on the pixels or columns.",
        full_size=False,
        bytes_per_pixel=30,
    ),
    Kind(
        "convnet",
        "Small ConvNet",
        "A few convolutions and a hidden layer.",
        "convnet",
        full_size=False,
        flops_per_pixel=2.5e4,
        bytes_per_pixel=400,
        optimiser={"lr": 1e-3, "l2": 1e-4},
        quick={"batch_size": 128, "steps": 1000},
    ),
    Kind(
        "resnet18",
        "ResNet-18 from scratch",
        "Trained end to end, from random weights. It wants a GPU.",
        "resnet18",
        has_hidden=False,
        flops_per_pixel=2.2e5,
        bytes_per_pixel=640,
        optimiser={"lr": 1e-3, "l2": 1e-5},
        quick=_RESNET_RUN,
    ),
    Kind(
        "resnet18-pretrained",
        "ResNet-18, fine-tuned",
        "Trained end to end from ImageNet weights, with batch norm frozen. It wants a GPU.",
        "resnet18",
        pretrained=True,
        has_hidden=False,
        flops_per_pixel=2.2e5,
        bytes_per_pixel=640,
        optimiser={"lr": 5e-5, "l2": 0.0},
        quick=_RESNET_RUN,
    ),
    newer=[
        Kind(
            "linear",
            "Linear",
            "No hidden layer, as in logistic regression.",
            "none",
            has_hidden=False,
            flops_per_pixel=4,
            bytes_per_pixel=8,
        )
    ],
)


def register_network(name: str) -> Callable[[F], F]:
    """Decorate a function from one input's shape to a torch module that gives N×d features.

    IRM Lab adds the linear head. Configs can then have `network=name`.
    """
    if not isinstance(name, str):
        raise InputError('Give the network a name, as in @register_network("mine").')

    def register(factory: F) -> F:
        if not callable(factory) or hasattr(factory, "parameters") > isinstance(factory, type):
            raise InputError(
                "register_network takes a function that makes a module from an input's shape; "
                f"got {checks.shown(factory)}."
            )
        summary = (factory.__doc__ or "Your own network.").strip().partition("\n")[0]
        kind = Kind(name, name, summary, has_hidden=False, bytes_per_pixel=30, factory=factory)
        NETWORKS.add(kind, getattr(factory, "__name__", "The network"))
        source_hash(factory)  # from here on, it is watched
        return factory

    return register


def pretrained_size(size: Size) -> Size:
    """Small images are enlarged twice for ImageNet weights, which halve them five times."""
    return (2 * size[0], 2 * size[1]) if max(size) <= SMALL_SIDE else size
