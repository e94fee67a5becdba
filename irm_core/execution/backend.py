"""Reusing what is kept and doing the rest: here, in worker processes or on SLURM."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from irm_core.common import checks, devices
from irm_core.config import RunConfig
from irm_core.execution.slurm import SlurmOptions, on_slurm
from irm_core.execution.tasks import ComputeTask, Ending, TrainingTask
from irm_core.execution.workers import in_workers
from irm_core.progress import Observer, ignore
from irm_core.runs import Run, Store
from irm_core.training.recounting import with_cells

T = TypeVar("T")

MAX_WORKERS = 256


@dataclass(frozen=True)
class Backend:
    device: str = "auto"
    workers: int = 1
    cluster: SlurmOptions | None = None

    def __post_init__(self) -> None:
        checks.whole("workers", self.workers, 1, MAX_WORKERS)

    def check_device(self) -> None:
        """A cluster's nodes may have a GPU that this machine lacks."""
        (devices.check_name if self.cluster else devices.check_present)(self.device)


def execute(
    tasks: Sequence[ComputeTask[T]], backend: Backend, observer: Observer = ignore
) -> Iterator[tuple[ComputeTask[T], Ending[T]]]:
    """Yield each task as it ends, those with a kept result first. A failure stops no other.

    Tasks on SLURM report no progress.
    """
    missing = []
    for task in tasks:
        if (result := task.kept()) is None:
            missing.append(task)
        else:
            yield task, Ending("finished", result, reused=True)
    for task in missing:
        task.check_writable()
    if backend.cluster and missing:
        yield from on_slurm(missing, backend.cluster, backend.device)
    elif backend.workers > 1:
        yield from in_workers(missing, backend.workers, backend.device, observer)
    else:
        yield from ((task, task.attempt(backend.device, observer)) for task in missing)


def train_all(
    configs: Mapping[str, RunConfig],
    store: Store,
    backend: Backend,
    report: Callable[[str, Run, int, int], None],
    observer: Observer = ignore,
) -> dict[str, Run]:
    """A run for each id, also where training failed.

    `report` gets each new run after its id, with how many new ones have ended, and of how many.
    """
    runs, reused = {}, 0
    for task, ending in execute(TrainingTask.of_each(configs, store), backend, observer):
        run = ending.result or Run.failed(task.id, task.config, ending.cause)
        if ending.reused:
            runs[task.id], reused = with_cells(run, backend.device), reused + 1
        else:  # even if it came back from a cluster through the store
            runs[task.id] = dataclasses.replace(run, cached=False)
            report(task.id, run, len(runs) - reused, len(configs) - reused)
    return {key: runs[key] for key in configs}
