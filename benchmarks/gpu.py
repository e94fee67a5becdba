"""The GPU tests, and then the GPU's times beside the CPU's. It downloads nothing."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.measuring import Figure, empty_cache, irm_lab, seconds
from irm_core import RunConfig, train
from irm_core.common import devices
from irm_core.training.loop import load_data
from irm_core.training.trainer import Trainer

QUICK = RunConfig(method="irmv1")
PAPER = RunConfig(method="irmv1", preset="paper")
SWEEP = ["sweep", "--methods", "erm,irmv1", "--seeds", "0-3"]
WORKERS = (1, 4, 8)
PHOTOGRAPHS, BATCH_SIZE = 240, 16
# A run that would take minutes on a CPU is timed for this long, and extrapolated.
SAMPLE_SECONDS = 10


def gpu() -> Iterator[Figure]:
    """With IRM_LAB_TEST_DEVICE=cpu, the CPU plays both parts."""
    name = os.environ.get("IRM_LAB_TEST_DEVICE", "auto")
    choice = devices.prepare(name)
    if name == "auto" and choice.device.type == "cpu":
        print(f"Skipped the GPU benchmark. {choice.reason}")
        return
    print(choice.describe(), flush=True)
    yield Figure("The GPU tests' exit status", _tests(), "", at_most=0)

    both = partial(_against_the_cpu, str(choice.device))
    yield from both("A quick run", _quick_run)
    yield from both("A paper-size run's steps", partial(_steps, PAPER))
    for count in WORKERS:
        yield from both(f"8 runs with --workers {count}", partial(_sweep, count))
    with tempfile.TemporaryDirectory() as folder:
        config = _fine_tuning(Path(folder))
        yield from both("ResNet-18, 100 steps on photographs", partial(_steps, config))


def _tests() -> int:
    command = [sys.executable, "-m", "pytest", "-q", "-n0", "-m", "gpu", "tests/gpu"]
    return subprocess.call(command, cwd=Path(__file__).parent.parent)


def _against_the_cpu(device: str, title: str, work: Callable[[str], float]) -> Iterator[Figure]:
    times = []
    for name in ("cpu", device):
        with empty_cache():
            times.append(work(name))
        yield Figure(f"{title}, on {name}", times[-1], "s")
    yield Figure(f"{title}: speed-up", times[0] / times[1], "times")


def _quick_run(device: str) -> float:
    train(QUICK.with_values(steps=2), device=device)  # loads the device's libraries
    return train(QUICK, device=device).train_seconds


def _sweep(workers: int, device: str) -> float:
    return seconds(partial(irm_lab, *SWEEP, "--workers", str(workers), "--device", device))


def _steps(config: RunConfig, name: str) -> float:
    config, device = config.resolve(), torch.device(name)
    trainer = Trainer(config, load_data(config, device), device)

    def take(count: int) -> None:
        losses = [trainer.step()[0] for _ in range(count)]
        losses[-1].item()  # waits for the device

    take(1)
    rough = seconds(partial(take, 1))
    count = max(1, min(int(SAMPLE_SECONDS / rough), trainer.plan.steps - 2))
    return seconds(partial(take, count)) * trainer.plan.steps / count


def _fine_tuning(root: Path) -> RunConfig:
    """Random weights stand in for ImageNet's, which would be a download."""
    source = np.random.default_rng(0)
    for number in range(PHOTOGRAPHS):
        path = root / f"domain-{number % 3}" / f"class-{number % 2}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        blotches = Image.fromarray(source.integers(256, size=(24, 32, 3), dtype=np.uint8))
        blotches.resize((500, 375), Image.Resampling.BICUBIC).save(path)
    return QUICK.with_values(
        dataset="folder", data=str(root), network="resnet18", batch_size=BATCH_SIZE, steps=100
    )
