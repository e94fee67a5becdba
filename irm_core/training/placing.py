"""Where a run trains, and whether its step fits there. No data is prepared to find that out."""

from __future__ import annotations

import os

from irm_core import datasets, methods
from irm_core.common import InputError, checks, devices
from irm_core.common.lazy import torch
from irm_core.config import RunConfig, parsing
from irm_core.config.readiness import batch_sizes
from irm_core.models.kinds import Architecture

# An Apple processor does this much in about the time that a step's operations take to reach MPS.
# It is an estimate. The quick preset's step has an eighth of it.
MIN_FLOPS_FOR_MPS = 2e9

LIMIT_VARIABLE = "IRM_LAB_STEP_GB"
DEFAULT_LIMIT_GB = 4.0


def device_for(config: RunConfig, name: str = "auto") -> devices.Choice:
    return devices.prepare(name, small=is_small(config))


def is_small(config: RunConfig) -> bool:
    dataset = datasets.get(config.dataset)
    if dataset.network_of(config).pretrained:
        return False  # even if it is frozen, its features must be computed
    return sum(batch_sizes(config)) * dataset.flops_per_example(config) < MIN_FLOPS_FOR_MPS


def limit_gb(device: torch.device) -> float:
    if chosen := os.environ.get(LIMIT_VARIABLE):
        return checks.number(LIMIT_VARIABLE, parsing.value(chosen), 1e-3, 1e6)
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory / 1e9
    return DEFAULT_LIMIT_GB


def check_step(config: RunConfig, device: torch.device) -> None:
    """A penalty needs its whole batch at once, so a step cannot be taken in parts."""
    dataset = datasets.get(config.dataset)
    kind, sizes = dataset.network_of(config), batch_sizes(config)
    images = sum(sizes)
    shape = dataset.input_shape(config)
    plain = Architecture(kind.name, shape, 2, config.hidden or 0)
    members = methods.get(config.method).architecture(plain, config, len(sizes)).members
    image_gb = members * kind.bytes_per_pixel * kind.pixels(shape[1:]) / 1e9
    if images * image_gb > (limit := limit_gb(device)):
        raise InputError(
            f"A step of {kind.name} on {images:,} images needs about {images * image_gb:,.1f} GB; "
            f"the limit is {limit:g} GB. Use a batch size of at most "
            f"{int(limit / image_gb / len(sizes)):,}, or set {LIMIT_VARIABLE} if you have more."
        )
