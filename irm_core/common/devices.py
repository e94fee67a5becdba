"""Choosing the device, and describing the machine that a run was trained on."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from irm_core.common import __version__, checks, gpus
from irm_core.common.errors import InputError
from irm_core.common.lazy import torch
from irm_core.common.paths import PACKAGE
from irm_core.common.text import warn_once

DEVICES = ("auto", "cpu", "cuda", "mps")
# Where the dashboard trains.
DEVICE_VARIABLE = "IRM_LAB_DEVICE"
SECONDS_FOR_TRIALS = 120
_asking = threading.Lock()


def check_name(name: str) -> str:
    return (
        name if re.fullmatch(r"cuda:\d{1,2}", str(name)) else checks.choice("device", name, DEVICES)
    )


@dataclass(frozen=True)
class Choice:
    device: torch.device
    reason: str
    problems: tuple[gpus.Problem, ...] = ()
    """What is wrong with the GPUs that were passed over."""

    def describe(self) -> dict[str, Any]:
        """The machine, as a run records it."""
        return describe(self.device) | ({"reason": self.reason} if self.problems else {})


def available() -> list[str]:
    """The kinds of device that work here, best first."""
    return [kind for kind in ("cuda", "mps") if _first_working(kind)[0]] + ["cpu"]


def choose(name: str = "auto") -> torch.device:
    return prepare(name).device


def prepare(name: str = "auto", *, small: bool = False) -> Choice:
    """Decide, say once what was wrong, and make float32 mean float32."""
    choice = decide(name, small=small)
    for problem in choice.problems:
        warn_once(f"Using {choice.device}. {problem}")
    if choice.device.type == "cuda":
        # Pinning memory opens a context on the current GPU, and GPU 0 may be full.
        torch.cuda.set_device(choice.device)
        # By default cuDNN rounds to TF32's 10 bits, and penalties are small differences.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        if convolutions := getattr(torch.backends.cudnn, "conv", None):  # from torch 2.9
            convolutions.fp32_precision = "ieee"
    return choice


def decide(name: str = "auto", *, small: bool = False) -> Choice:
    """`small` is for work so light that sending it to MPS would take longer than doing it."""
    if check_name(name) == "cpu":
        return Choice(torch.device("cpu"), "It was asked for.")
    found, problems = _first_working("cuda" if name == "auto" else name)
    if name != "auto" and not found:
        raise InputError(
            f"Device {name!r} is not available on this machine. "
            + "".join(f"{problem} " for problem in problems)
            + f"Choose from: {', '.join(['auto', *available()])}."
        )
    if not found and torch.backends.mps.is_available():
        if small:
            return Choice(torch.device("cpu"), "The network is too small to gain from MPS.")
        found, problems = _first_working("mps")
    if found:
        reason = "It is the first GPU that works." if name == "auto" else "It was asked for."
        return Choice(torch.device(found), reason, problems)
    absent = "CUDA_VISIBLE_DEVICES hides every GPU." if gpus.are_hidden() else "No GPU was found."
    return Choice(torch.device("cpu"), problems[0].cause if problems else absent, problems)


def _first_working(name: str) -> tuple[str | None, tuple[gpus.Problem, ...]]:
    if name == "mps":
        candidates = ["mps"] if torch.backends.mps.is_available() else []
    elif not (candidates := gpus.cuda_devices()):
        return None, tuple(filter(None, [gpus.why_no_cuda()]))
    elif name != "cuda":
        candidates = [each for each in candidates if each == name]
    problems: list[gpus.Problem] = []
    for candidate in candidates:
        if not (problem := gpus.trial(candidate)):
            return candidate, tuple(problems)
        problems.append(problem)
    return None, tuple(problems)


def for_worker(slot: int, requested: str) -> str:
    """Workers take the GPUs in turn."""
    usable = usable_gpus() if requested in ("auto", "cuda") else ()
    return usable[slot % len(usable)] if usable else requested


def usable_gpus() -> tuple[str, ...]:
    """The CUDA devices that work. Another process tries them, so this one needs no torch."""
    with _asking:
        return _tried_elsewhere()


@cache
def _tried_elsewhere() -> tuple[str, ...]:
    if gpus.are_hidden() or not any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return ()
    code = f"import {gpus.__name__} as g; print(*(n for n in g.cuda_devices() if not g.trial(n)))"
    try:
        answer = subprocess.run(
            [sys.executable, "-c", code],
            cwd=PACKAGE.parent,
            capture_output=True,
            timeout=SECONDS_FOR_TRIALS,
        )
    except subprocess.TimeoutExpired:
        return ()
    return tuple(re.findall(r"cuda:\d+", answer.stdout.decode(errors="replace")))


def check_present(name: str) -> None:
    """Refuse a missing device early. Any machine can do "auto", so that does not import torch."""
    if name != "auto":
        decide(name)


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
    phrases = (*gpus.SIGNS_OF_FULL, "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(phrase in str(error).lower() for phrase in phrases)


def describe(device: torch.device) -> dict[str, Any]:
    is_cuda = device.type == "cuda"
    return {
        "device": device.type,
        "hardware": torch.cuda.get_device_name(device) if is_cuda else platform.machine(),
        "tf32": is_cuda and torch.backends.cuda.matmul.allow_tf32,
        "threads": torch.get_num_threads(),
        "irm_lab": __version__,
        "torch": str(torch.__version__),
        "python": platform.python_version(),
    }
