"""What every dataset provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from irm_core.common import InputError, checks
from irm_core.common.lazy import NDArray, np, torch
from irm_core.datasets.environments import Data
from irm_core.models.backbones import OF_TEXT, weights_hash
from irm_core.models.kinds import NETWORKS, Kind, Size
from irm_core.progress import Observer

Pixels: TypeAlias = "NDArray[np.uint8]"
"""Height × width × channels."""

AGREE, DISAGREE = "agree", "disagree"

COLUMN_FIELDS = ("label", "attribute", "environment", "split")
MAX_BETAS = 16
"""Of one run's training environments."""


@dataclass(frozen=True, kw_only=True)
class Task(Protocol):
    """The part of a config that datasets read. A RunConfig is one; unset fields are None."""

    dataset: str
    seed: int
    data: str | None
    encoding: str | None
    sheet: str | None
    label: str | None
    attribute: str | None
    environment: str | None
    split: str | None
    unit: str | None
    types: tuple[str, ...] | None
    scaling: str | None
    drop: tuple[str, ...] | None
    levels: str | None
    skip_incomplete: bool | None
    whole_split: bool | None
    train_betas: tuple[float, ...] | None
    second_betas: tuple[float, ...] | None
    label_noise: float | None
    held_out: str | None
    environment_size: int | None
    network: str | None
    backbone: str | None
    augment: bool | None
    hidden: int | None

    @property
    def base_preset(self) -> str: ...


@dataclass(frozen=True)
class Contents:
    """What a copy of a dataset holds."""

    summary: str
    notes: tuple[str, ...] = ()
    """What to know before trusting a figure: a subset, a stand-in, files that were skipped."""
    columns: tuple[tuple[str, str], ...] = ()
    """Of a table: each column's name, and what is done with it."""


class Sample(NamedTuple):
    pixels: Pixels
    caption: str


class Dataset(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    invariant_feature: ClassVar[str]
    spurious_feature: ClassVar[str]
    shortcut_name: ClassVar[str] = "the shortcut"
    """What a headline calls that feature."""
    networks: ClassVar[tuple[str, ...]]
    """The networks that fit, the default first."""
    image_size: ClassVar[Size]
    """A dataset without images has `input_shape` instead."""
    options: ClassVar[tuple[str, ...]] = ()
    """Which it takes of the config's DATASET_OPTIONS, "sheet" and "augment". It refuses others."""
    source: ClassVar[str] = ""
    """Where to get it, unless it is bundled."""
    origin: ClassVar[str] = ""
    """The word bundled or generated, if it reads none of the user's files."""
    layout: ClassVar[str] = ""
    """How its files are laid out, as lines of a listing."""
    revision: ClassVar[int | str] = 1
    """Raise it when results change, so that stored runs are not reused."""
    colour_is_channel: ClassVar[bool] = False
    """Whether summing the channels removes the spurious attribute."""
    borrows_presets_of: ClassVar[str] = ""
    """A dataset whose tuned values serve this one too. Here they count as untuned."""

    @abstractmethod
    def defaults(self, config: Task) -> dict[str, Any]:
        """Values for unset fields: the network, and train_betas and label_noise or held_out."""

    @abstractmethod
    def files_fingerprint(self, config: Task) -> str:
        """Changes when the data does. Raises InputError if the data is not there."""

    @abstractmethod
    def environment_sizes(self, config: Task) -> list[int]:
        """Examples in each training environment of a resolved config."""

    @abstractmethod
    def load(self, config: Task, device: torch.device, observer: Observer) -> Data:
        """The environments of a resolved config. They depend on its seed, never on its method."""

    @abstractmethod
    def contents(self, config: Task) -> Contents:
        """Opens no image. Raises InputError, with the cause, if the data is not ready."""

    def samples(self, config: Task, count: int) -> dict[str, list[Sample]]:
        """Up to `count` training images for each domain, or for each of AGREE and DISAGREE."""
        return {}

    def input_shape(self, config: Task) -> tuple[int, ...]:
        """One example's shape, for estimates: channels × height × width, or (d,) for a row."""
        return (1 if self.colour_is_channel else 3, *self.image_size)

    def has_images(self, config: Task) -> bool:
        return len(self.input_shape(config)) == 3

    def fingerprint(self, config: Task) -> str:
        """A network's pretrained weights, or the code of a user's network, count as data too."""
        files, network = self.files_fingerprint(config), self.network_of(config)
        weights = weights_hash(config.backbone)[:8] if self.needs_weights(config) else ""
        return "+".join(filter(None, [files, weights, network.revision]))

    def needs_weights(self, config: Task) -> bool:
        return bool(config.backbone) or self.network_of(config).pretrained

    def is_data_of(self, config: Task, fingerprint: str) -> bool:
        """Whether a stored run with this fingerprint had the data that is here."""
        return fingerprint == self.fingerprint(config)

    def network_of(self, config: Task) -> Kind:
        return NETWORKS.named(config.network or self.networks[0])

    def flops_per_example(self, config: Task) -> float:
        """The arithmetic of one training example, forward and back. It only feeds estimates."""
        shape = self.input_shape(config)
        return self.network_of(config).flops(shape[1:], config.hidden or 0, shape[0])

    def has_betas(self, config: Task) -> bool:
        """False for natural domains."""
        return True

    def has_groups(self, config: Task) -> bool:
        """Whether environments are drawn from groups, because the attribute cannot be repainted."""
        return False

    def domains(self, config: Task) -> list[str]:
        """The domains that can be held out."""
        return []

    def all_networks(self) -> list[str]:
        """Those of ours that fit, and then the user's."""
        return [*self.networks, *(name for name in NETWORKS if name not in NETWORKS.built_in)]

    def check_network(self, config: Task) -> None:
        if config.network is not None:
            checks.choice(f"network for {self.name}", config.network, self.all_networks())

    def check_options(self, config: Task, optional: Iterable[str]) -> None:
        for name in (*optional, "sheet", "augment"):
            if (value := getattr(config, name)) and name not in self.options:
                raise InputError(
                    f"The {self.name} dataset takes no --{name.replace('_', '-')}; "
                    f"got {checks.shown(value)}."
                )
        if config.augment or config.backbone:
            self.check_network(config)
        if config.augment and self.network_of(config).frozen:
            raise InputError(
                "Frozen features are computed once, so their images cannot be augmented. "
                "Choose a network that trains on pixels, such as resnet18-pretrained."
            )
        if config.backbone:
            self.check_backbone(config)

    def check_backbone(self, config: Task) -> None:
        if config.backbone in OF_TEXT:
            raise InputError(f"{config.backbone} reads a table's free text, and not {self.name}.")
        if not (network := self.network_of(config)).frozen:
            raise InputError(
                f"A backbone gives its features to a frozen network, and {network.name} is "
                f"not one; got {checks.shown(config.backbone)}. Leave out one of the two."
            )

    def check(self, config: Task) -> None:
        """Refuse fields that this dataset cannot honour, without reading its files."""
        self.check_network(config)
        if config.held_out is not None and self.has_betas(config):
            raise InputError(
                f"{self.name} has no domains, so {checks.shown(config.held_out)} cannot be held "
                "out. Its environments are set by the training β values."
            )
        if config.environment_size is not None and not self.has_groups(config):
            raise InputError(
                f"{self.name} trains on all of its images, so it takes no environment size; got "
                f"{config.environment_size:,}. Only celeba and your own data with an attribute do."
            )
        if self.origin and config.data is not None:
            raise InputError(
                f"{self.name} is {self.origin} and takes no data path; got {config.data}."
            )
