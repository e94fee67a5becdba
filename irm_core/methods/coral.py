"""CORAL: the features should have the same mean and covariance in every environment."""

from typing import ClassVar

from irm_core.common.lazy import Tensor
from irm_core.common.settings import Range
from irm_core.methods.base import OPTIMISER_SEARCH, Method, Step
from irm_core.methods.plan import Config
from irm_core.penalties import moment_mismatch


class Coral(Method):
    name = "coral"
    title = "CORAL"
    summary = "Makes the features' means and covariances alike in all environments."
    source = "Sun and Saenko 2016"
    colour = "#FF8C94"
    in_paper = False

    scales_with_betas = False
    defaults: ClassVar = {
        "penalty_weight": 1.0,
        "warmup": 0.0,
        "rescale_loss": False,
        "loss_gain": 1.0,
    }
    search: ClassVar = {**OPTIMISER_SEARCH, "penalty_weight": Range(0.1, 10)}

    @classmethod
    def min_batch_size(cls, config: Config) -> int:
        return 2

    def penalty(self, step: Step) -> Tensor:
        return moment_mismatch([outputs.features for outputs in step.environments])
