"""What `irm-lab doctor` finds out about this machine."""

import importlib
import platform
import shutil
import time
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from irm_core.common import InputError, __version__, describe, devices, gpus, paths, plurals
from irm_core.common.gpus import Problem
from irm_core.common.lazy import torch
from irm_core.config import RunConfig
from irm_core.runs import Store

LIBRARIES = ("torch", "torchvision", "numpy", "pandas", "streamlit", "optuna")
LOW_SPACE_GB = 2.0
ROUNDS, STEPS_A_ROUND = 5, 10
_STOP_TRAINING = ("torch", "cache", "training")


@dataclass(frozen=True)
class Checkup:
    versions: dict[str, str | None]
    device: str | None
    """Where `auto` trains a large network. None if PyTorch does not load."""
    hardware: str | None
    reason: str
    step_ms: dict[str, float]
    """A step of the quick preset on that device, and on the CPU."""
    cache: str
    data: str
    free_gb: float
    problems: tuple[Problem, ...]

    @property
    def can_train(self) -> bool:
        return not any(problem.kind in _STOP_TRAINING for problem in self.problems)

    def to_json(self) -> dict[str, Any]:
        problems = list(map(asdict, self.problems))
        return asdict(self) | {"problems": problems, "can_train": self.can_train}


def doctor() -> Checkup:
    """Check the installation, the device and the cache. It takes some seconds."""
    system = {"python": platform.python_version(), "system": platform.platform()}
    found = {"irm-lab": __version__, **system, **{name: _version(name) for name in LIBRARIES}}
    device, hardware, reason, step_ms = None, None, "PyTorch does not load.", {}
    if not (problems := _import_problems("torch")):
        choice = devices.decide()
        device, reason = str(choice.device), choice.reason
        hardware = devices.describe(choice.device)["hardware"]
        if choice.device.type == "mps":
            reason += " Small networks stay on the CPU."
        if choice.device.type == "cpu":
            hardware += f", {plurals.count(torch.get_num_threads(), 'thread')}"
        found |= {"torch": str(torch.__version__), "cuda": torch.version.cuda}
        problems = [*choice.problems, *_import_problems("torchvision")]
        try:
            step_ms = {name: _step_ms(name) for name in dict.fromkeys([device, "cpu"])}
        except Exception as error:
            remedy = "Install IRM Lab again, in a new environment."
            problems.append(Problem("training", f"Training fails: {describe(error)}", remedy))
    found["nvidia-driver"] = gpus.nvidia_driver().version or None

    cache = paths.home_folder()
    nearest = next((folder for folder in (cache, *cache.parents) if folder.exists()), None)
    free_gb = shutil.disk_usage(nearest).free / 1e9 if nearest else 0.0
    return Checkup(
        versions=found,
        device=device,
        hardware=hardware,
        reason=reason,
        step_ms=step_ms,
        cache=str(cache),
        data=str(paths.data_folder()),
        free_gb=round(free_gb, 2),
        problems=(*problems, *_cache_problems(free_gb)),
    )


def _version(library: str) -> str | None:
    from importlib import metadata  # slow to import, and every command loads this module

    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def _import_problems(library: str) -> list[Problem]:
    try:
        importlib.import_module(library)
    except Exception as error:  # a missing DLL is an OSError, and a mismatched pair a RuntimeError
        cause = f"{library} does not load: {describe(error).splitlines()[0].rstrip('.')}."
        return [Problem(library, cause, gpus.REINSTALL.format("both together"))]
    return []


def _step_ms(name: str) -> float:
    from irm_core.training.loop import load_data
    from irm_core.training.trainer import Trainer

    config, device = RunConfig(method="irmv1").resolve(), torch.device(name)
    times = []
    with torch.enable_grad():
        trainer = Trainer(config, load_data(config, device), device)
        for _ in range(ROUNDS):
            started = time.perf_counter()
            losses = [trainer.step()[0] for _ in range(STEPS_A_ROUND)]
            losses[-1].item()  # waits for the device
            times.append(time.perf_counter() - started)
    return round(1e3 * median(times) / STEPS_A_ROUND, 2)


def _cache_problems(free_gb: float) -> list[Problem]:
    elsewhere = "set IRM_LAB_CACHE to another folder."
    try:
        Store().check_writable()
    except InputError as error:
        cause = f"The cache cannot be written: {getattr(error.__cause__, 'strerror', error)}."
        return [Problem("cache", cause, f"Make it a folder that you may write to, or {elsewhere}")]
    if free_gb < LOW_SPACE_GB:
        cause = f"The cache's disk has only {free_gb:.1f} GB free, which photographs may fill."
        return [Problem("space", cause, f"Make room, or {elsewhere}")]
    return []
