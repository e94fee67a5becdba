"""What every dataset provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from irm_core import checks
from irm_core.datasets.pretrained import weights_hash
from irm_core.errors import InputError
from irm_core.networks import NETWORKS, Kind, Size

if TYPE_CHECKING:
    import torch

    from irm_core.config import RunConfig
    from irm_core.datasets.decoding import Pixels
    from irm_core.datasets.environments import Data
    from irm_core.progress import Observer

AGREE, DISAGREE = "agree", "disagree"


@dataclass(frozen=True)
class Contents:
    """What a copy of a dataset holds."""

    summary: str
    notes: tuple[str, ...] = ()
    """What to know before trusting a figure: a subset, a stand-in, files that were skipped."""


class Sample(NamedTuple):
    pixels: Pixels
    caption: str


class Dataset(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    invariant_feature: ClassVar[str]
    spurious_feature: ClassVar[str]
    networks: ClassVar[tuple[str, ...]]
    """The networks that fit, the default first."""
    image_size: ClassVar[Size]
    source: ClassVar[str] = ""
    """Where to get it, unless it is bundled."""
    layout: ClassVar[str] = ""
    """How its files are laid out, as lines of a listing."""
    revision: ClassVar[int] = 1
    """Raise it when results change, so that stored runs are not reused."""
    colour_is_channel: ClassVar[bool] = False
    """Whether summing the channels removes the spurious attribute."""

    @abstractmethod
    def defaults(self, config: RunConfig) -> dict[str, Any]:
        """Values for unset fields: the network, and train_betas and label_noise or held_out."""

    @abstractmethod
    def files_fingerprint(self, config: RunConfig) -> str:
        """Changes when the data does. Raises InputError if the data is not there."""

    @abstractmethod
    def environment_sizes(self, config: RunConfig) -> list[int]:
        """Examples in each training environment of a resolved config."""

    @abstractmethod
    def load(self, config: RunConfig, device: torch.device, observer: Observer) -> Data:
        """The environments of a resolved config. They depend on its seed, never on its method."""

    @abstractmethod
    def contents(self, config: RunConfig) -> Contents:
        """Opens no image. Raises InputError, with the cause, if the data is not ready."""

    @abstractmethod
    def samples(self, config: RunConfig, count: int) -> dict[str, list[Sample]]:
        """Up to `count` training images for each domain, or for each of AGREE and DISAGREE."""

    def fingerprint(self, config: RunConfig) -> str:
        """For a pretrained network, the weights are data too."""
        files = self.files_fingerprint(config)
        return f"{files}+{weights_hash()[:8]}" if self.network_of(config).pretrained else files

    def network_of(self, config: RunConfig) -> Kind:
        return NETWORKS[config.network or self.networks[0]]

    def flops_per_example(self, config: RunConfig) -> float:
        """The arithmetic of one training example, forward and back. It only feeds estimates."""
        return self.network_of(config).flops(self.image_size, config.hidden or 0)

    def has_betas(self, config: RunConfig) -> bool:
        """False for natural domains."""
        return True

    def has_groups(self, config: RunConfig) -> bool:
        """Whether environments are drawn from groups, because the attribute cannot be repainted."""
        return False

    def domains(self, config: RunConfig) -> list[str]:
        """The domains that can be held out."""
        return []

    def check(self, config: RunConfig) -> None:
        """Refuse fields that this dataset cannot honour. Unset fields are None."""
        if config.network is not None:
            checks.choice(f"network for {self.name}", config.network, self.networks)
        if config.held_out is not None and self.has_betas(config):
            raise InputError(
                f"{self.name} has no domains, so {checks.shown(config.held_out)} cannot be held "
                "out. Its environments are set by the training β values."
            )
        if config.environment_size is not None and not self.has_groups(config):
            raise InputError(
                f"{self.name} trains on all of its images, so it takes no environment size; got "
                f"{config.environment_size:,}. Only celeba and a folder with a table do."
            )
