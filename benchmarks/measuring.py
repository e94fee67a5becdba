"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from unittest import mock

IRM_LAB = [sys.executable, "-m", "irm_core"]


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def misses_target(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        return too_low or (self.at_most is not None and not self.value <= self.at_most)

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = " ".join(
            f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None
        )
        missed = "  MISSED" * self.misses_target
        return f"{self.name:<62}{self.value:>9.2f} {self.unit:<7}{target}{missed}"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of the repeats."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def irm_lab(*arguments: str) -> None:
    subprocess.run([*IRM_LAB, *arguments], check=True, capture_output=True)


@contextmanager
def empty_cache() -> Iterator[Path]:
    """For this process and those that it starts."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, IRM_LAB_CACHE=folder):
        yield Path(folder)
