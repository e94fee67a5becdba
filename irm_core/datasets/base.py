"""What every dataset provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from irm_core import checks
from irm_core.errors import InputError

if TYPE_CHECKING:
    import torch

    from irm_core.config import RunConfig
    from irm_core.datasets.environments import Data
    from irm_core.progress import Observer


class Dataset(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    invariant_feature: ClassVar[str]
    spurious_feature: ClassVar[str]
    networks: ClassVar[tuple[str, ...]]
    """The networks that fit, the default first."""
    revision: ClassVar[int] = 1
    """Raise it when results change, so that stored runs are not reused."""
    colour_is_channel: ClassVar[bool] = False
    """Whether summing the channels removes the spurious attribute."""

    @abstractmethod
    def defaults(self, config: RunConfig) -> dict[str, Any]:
        """Values for unset fields: the network, and train_betas and label_noise or held_out."""

    @abstractmethod
    def fingerprint(self, config: RunConfig) -> str:
        """Changes when the data does. Raises InputError if the data is not there."""

    @abstractmethod
    def environment_sizes(self, config: RunConfig) -> list[int]:
        """Examples in each training environment of a resolved config."""

    @abstractmethod
    def load(self, config: RunConfig, device: torch.device, observer: Observer) -> Data:
        """The environments of a resolved config. They depend on its seed, never on its method."""

    def flops_per_example(self, config: RunConfig) -> float:
        """The arithmetic of one training example, forward and back. It only feeds estimates."""
        hidden = config.hidden or 0
        return 4 * 14 * 14 * hidden + 6 * hidden**2

    def has_betas(self, config: RunConfig) -> bool:
        """False for natural domains."""
        return True

    def check(self, config: RunConfig) -> None:
        """Refuse fields that this dataset cannot honour. Unset fields are None."""
        if config.network is not None:
            checks.choice(f"network for {self.name}", config.network, self.networks)
        if config.held_out is not None and self.has_betas(config):
            raise InputError(
                f"{self.name} has no domains, so {checks.shown(config.held_out)} cannot be held "
                "out. Its environments are set by the training β values."
            )
