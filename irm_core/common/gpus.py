"""Whether a GPU works and, if not, what its owner can do.

PyTorch counts a card as available even if the installed build has no kernels for it, and counts
devices even under a driver that cannot start them. So the only proof is a step.
"""

import gc
import os
import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from irm_core.common.lazy import Tensor, torch

SECONDS_FOR_THE_DRIVER = 20
# As CUDA and MPS say it, then cuBLAS and cuDNN 8, then cuDNN 9.
SIGNS_OF_FULL = ("out of memory", "status_alloc_failed", "allocation_failed")
REINSTALL = (
    "Run `pip uninstall torch torchvision`, and install {} with the command that "
    "https://pytorch.org/get-started/locally/ gives."
)


@dataclass(frozen=True)
class Problem:
    kind: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


@dataclass(frozen=True)
class Driver:
    """What NVIDIA's own tool reports. It needs no torch."""

    cards: tuple[str, ...] = ()
    version: str = ""
    error: str = ""


@cache
def nvidia_driver() -> Driver:
    if not (tool := shutil.which("nvidia-smi")):
        return Driver()
    try:
        answer = subprocess.run(
            [tool, "--query-gpu=name,driver_version", "--format=csv,noheader"],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS_FOR_THE_DRIVER,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Driver(error=_first_line(error))
    rows = [line.rpartition(", ") for line in answer.stdout.splitlines() if ", " in line]
    if answer.returncode or not rows:
        said = _first_line(answer.stdout + answer.stderr)
        return Driver(error="" if "No devices were found" in said else said)
    return Driver(tuple(name for name, _, _ in rows), rows[0][2].strip())


def are_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def cuda_devices() -> list[str]:
    """Those that PyTorch can start, its current one first. They may still fail `trial`."""
    with warnings.catch_warnings(action="ignore"):  # `why_no_cuda` says it better
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    first = torch.cuda.current_device() if count and torch.cuda.is_initialized() else 0
    return [f"cuda:{(first + offset) % count}" for offset in range(count)]


def why_no_cuda() -> Problem | None:
    """For when PyTorch starts no CUDA device. None if there is no sign of one, either."""
    driver = nvidia_driver()
    if are_hidden():
        return None
    if driver.error:
        cause = f"NVIDIA's driver does not answer: {driver.error}."
        return Problem("driver", cause, "If this machine has a GPU, restart it or reinstall that.")
    if driver.cards and not torch.version.cuda:
        return Problem(
            "cpu-build",
            f"There is an NVIDIA GPU here ({driver.cards[0]}), but this PyTorch is the CPU build, "
            "which is what pip gives on Windows.",
            REINSTALL.format("a CUDA build"),
        )
    try:
        torch.cuda.init()
        raise RuntimeError("PyTorch finds no device")
    except Exception as error:
        problem = _explained(driver.cards[0] if driver.cards else "cuda", error)
    return problem if driver.cards or problem.kind == "old-driver" else None


_passed: set[str] = set()


def trial(name: str) -> Problem | None:
    """Take a tiny step there. Only success is remembered, since a full GPU may empty."""
    if name in _passed:
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            # Loose enough for TF32, which may still be on.
            if not torch.allclose(tiny_step(name), tiny_step("cpu"), rtol=0.02, atol=1e-3):
                raise RuntimeError("its result differs from the CPU's")
        except Exception as error:
            return _explained(name, error)
    _passed.add(name)
    return None


def tiny_step(name: str) -> Tensor:
    """A convolution, a product, their gradients and fused Adam: each is a library of its own."""
    with torch.inference_mode(False), torch.enable_grad():
        values = torch.linspace(-1, 1, 36, dtype=torch.float32).to(name)
        kernel = values[:9].view(1, 1, 3, 3).clone().requires_grad_()
        features = torch.nn.functional.conv2d(values.view(1, 1, 6, 6), kernel).view(4, 4)
        (gradient,) = torch.autograd.grad((features @ features).mean(), kernel)
    moved, mean, square = (torch.zeros_like(gradient) for _ in range(3))
    settings: dict[str, Any] = {"lr": 1.0, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
    state: list[Any] = [[moved], [gradient], [mean], [square], [], [values.new_ones(())]]
    torch._fused_adam_(*state, **settings, weight_decay=0.0, amsgrad=False, maximize=False)
    return torch.cat([gradient, moved]).cpu()


def release() -> Literal["unused", "open", "broken"]:
    """Give back the memory that PyTorch has cached, and tell the state of CUDA's context.

    The context itself holds memory until its process ends. After a fatal error, such as a failed
    assertion in a kernel, every call to it fails.
    """
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
    if not torch.cuda.memory_reserved():  # asking opens no context
        return "unused"
    try:
        torch.cuda.synchronize()
        gc.collect()
        torch.cuda.empty_cache()
    except RuntimeError:
        return "broken"
    return "open"


def _explained(gpu: str, error: Exception) -> Problem:
    said, build = str(error).lower(), f"This PyTorch is built for CUDA {torch.version.cuda}"
    if "too old" in said or "driver version is insufficient" in said:
        return Problem(
            "old-driver",
            f"{build}, and NVIDIA's driver {nvidia_driver().version or 'here'} is too old for it.",
            "Update the driver, or change the build. "
            + REINSTALL.format("one for the CUDA version that `nvidia-smi` shows"),
        )
    if gpu.startswith("cuda:") and any(sign in said for sign in _UNSUPPORTED):
        major, minor = torch.cuda.get_device_capability(gpu)
        built_for = torch.cuda.get_arch_list()
        known = map(int, re.findall(r"sm_(\d+)", " ".join(built_for)))
        age = "a newer" if 10 * major + minor > max(known, default=0) else "an older"
        return Problem(
            "unsupported-card",
            f"{build}, and has no kernels for {gpu}, the {torch.cuda.get_device_name(gpu)}. The "
            f"card is sm_{major}{minor}, and the build serves {', '.join(built_for)}.",
            REINSTALL.format(f"a build for {age} version of CUDA"),
        )
    if any(sign in said for sign in (*SIGNS_OF_FULL, "busy or unavailable")):
        remedy = "End the programs that use it, or wait for them."
        return Problem("busy", f"{gpu} is full or in use: {_first_line(error)}.", remedy)
    remedy = "Update PyTorch and the GPU's driver, and restart the machine."
    return Problem("failed", f"A tiny step on {gpu} failed: {_first_line(error)}.", remedy)


# As CUDA, cuBLAS and cuDNN each say it.
_UNSUPPORTED = ("no kernel image", "arch_mismatch", "unable to find an engine")


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0].rstrip(". ")
