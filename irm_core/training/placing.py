"""Where a run trains."""

from irm_core import datasets
from irm_core.common import devices
from irm_core.config import RunConfig
from irm_core.runs import estimate

# An Apple processor does this much in about the time that a step's operations take to reach MPS.
# It is an estimate. The quick preset's step has an eighth of it.
MIN_FLOPS_FOR_MPS = 2e9


def device_for(config: RunConfig, name: str = "auto") -> devices.Choice:
    return devices.prepare(name, small=is_small(config))


def is_small(config: RunConfig) -> bool:
    dataset, batch_size = datasets.get(config.dataset), estimate.plan_of(config).batch_size
    if dataset.network_of(config).pretrained:
        return False  # even if it is frozen, its features must be computed
    rows = sum(min(size, batch_size) for size in dataset.environment_sizes(config))
    return rows * dataset.flops_per_example(config) < MIN_FLOPS_FOR_MPS
