"""The oracle: ERM with the spurious attribute taken away."""

import dataclasses

from irm_core import datasets
from irm_core.common import InputError
from irm_core.datasets.domains.dataset import DomainDataset
from irm_core.methods.erm import Erm
from irm_core.methods.needs import Need
from irm_core.methods.plan import Config
from irm_core.models.kinds import Architecture


class Grayscale(Erm):
    """Sums the colour channels where that removes the attribute; elsewhere trains at β = 0.5."""

    name = "grayscale"
    title = "Grayscale (oracle)"
    summary = "ERM with the shortcut removed beforehand: the best that a method can hope for."
    source = "Arjovsky et al. 2019"
    colour = "#A6761D"
    needs = (Need.TRAINING_ATTRIBUTES,)

    @classmethod
    def architecture(cls, plain: Architecture, config: Config, environments: int) -> Architecture:
        summed = datasets.get(config.dataset).colour_is_channel
        return dataclasses.replace(plain, sum_channels=summed)

    @classmethod
    def data_config(cls, config: Config) -> Config:
        if datasets.get(config.dataset).colour_is_channel:
            return config
        return config.with_values(train_betas=[0.5] * len(config.train_betas or ()))

    @classmethod
    def check(cls, config: Config) -> None:
        super().check(config)
        if config.held_out or isinstance(datasets.get(config.dataset), DomainDataset):
            raise InputError(
                f"grayscale removes a known spurious attribute, and the domains of "
                f"{config.dataset} have none. Use erm as the baseline."
            )
        if config.whole_split:
            raise InputError(
                "grayscale removes the shortcut by drawing environments at β = 0.5, so it cannot "
                "train on the whole split. Turn that off (--whole-split false), or use reweight."
            )
