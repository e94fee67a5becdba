"""Choosing the device, and describing the machine that a run was trained on."""

from __future__ import annotations

import os
import platform
import re
from typing import Any

from irm_core.common import __version__, checks
from irm_core.common.errors import InputError
from irm_core.common.lazy import torch

DEVICES = ("auto", "cpu", "cuda", "mps")
# Where the dashboard trains.
DEVICE_VARIABLE = "IRM_LAB_DEVICE"


def check_name(name: str) -> str:
    return (
        name if re.fullmatch(r"cuda:\d{1,2}", str(name)) else checks.choice("device", name, DEVICES)
    )


def available() -> list[str]:
    """The kinds of device here, best first."""
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [name for name, present in found.items() if present] + ["cpu"]


def choose(name: str = "auto") -> torch.device:
    present = available()
    device = torch.device(present[0] if check_name(name) == "auto" else name)
    missing_gpu = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if device.type not in present or missing_gpu:
        raise InputError(
            f"Device {name!r} is not available on this machine. "
            f"Choose from: {', '.join(['auto', *present])}."
        )
    return device


def check_present(name: str) -> None:
    """Refuse a missing device early. Any machine can do "auto", so that does not import torch."""
    if name != "auto":
        choose(name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and probe is not None and bool(probe())


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception class for it; MPS and the CPU raise RuntimeError.
    phrases = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)


def describe(device: torch.device) -> dict[str, Any]:
    is_cuda = device.type == "cuda"
    return {
        "device": device.type,
        "hardware": torch.cuda.get_device_name(device) if is_cuda else platform.machine(),
        "threads": torch.get_num_threads(),
        "irm_lab": __version__,
        "torch": str(torch.__version__),
        "python": platform.python_version(),
    }
