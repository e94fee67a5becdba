"""Decoding pictures in other processes, ahead of the network that needs them."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from irm_core.common import InputError, checks

Job = TypeVar("Job")

WORKERS_VARIABLE = "IRM_LAB_LOADER_WORKERS"
MOST_WORKERS = 8
# Fewer pictures than this are decoded before a process would have started.
LEAST_PICTURES = 500

# Weakly, so that a loader which is dropped ends its workers at once.
_in_use: ContextVar["WeakSet[Loader[Any]]"] = ContextVar("loaders in use")


def worker_count(pictures: int, device: torch.device) -> int:
    """One for each of this process's threads, so that a sweep's workers keep to their share."""
    if multiprocessing.current_process().daemon:  # which may have no children
        return 0
    if chosen := os.environ.get(WORKERS_VARIABLE):
        return checks.whole(WORKERS_VARIABLE, int(chosen) if chosen.isdecimal() else chosen, 0, 64)
    threads = torch.get_num_threads()
    if pictures < LEAST_PICTURES or (threads == 1 and device.type == "cpu") or _would_run_twice():
        return 0
    return min(threads, MOST_WORKERS)


@contextmanager
def ending_loaders() -> Iterator[None]:
    """The workers that are used inside end with the outermost such block.

    Garbage collection is not enough, since a cycle or a traceback can hold a loader for long.
    """
    if _in_use.get(None) is not None:
        yield
        return
    loaders: WeakSet[Loader[Any]] = WeakSet()
    token = _in_use.set(loaders)
    try:
        yield
    finally:
        _in_use.reset(token)
        for loader in loaders:
            loader.end_workers()


class Loader(Generic[Job]):
    """Turns each job into a batch, in the order of the jobs. Use it inside `ending_loaders`.

    It serves one `fetch` at a time: the next call ends the last.
    """

    def __init__(
        self, make: Callable[[Job], NDArray[Any]], workers: int, device: torch.device
    ) -> None:
        self._device, self._jobs = device, _Jobs()
        self._loader = DataLoader(
            _Batches(make),
            batch_size=None,
            sampler=self._jobs,
            num_workers=workers,
            collate_fn=_unchanged,
            pin_memory=device.type == "cuda",
            worker_init_fn=_end_with_parent,
            multiprocessing_context=_start_method() if workers else None,
            generator=torch.Generator(),  # or it would draw from the global one
            persistent_workers=workers > 0,
        )

    def fetch(self, jobs: Iterable[Job]) -> Iterator[Tensor]:
        self._jobs.waiting = jobs
        _in_use.get(WeakSet()).add(self)
        for batch in self._loader:
            if isinstance(batch, InputError):
                raise batch
            yield torch.as_tensor(batch.values).to(
                self._device, non_blocking=self._loader.pin_memory
            )

    def end_workers(self) -> None:
        """The next `fetch` starts new ones. A DataLoader has no public way to do this."""
        running: Any
        running, self._loader._iterator = self._loader._iterator, None
        if running is not None:
            running._shutdown_workers()


class _Jobs:
    waiting: Iterable[Any] = ()

    def __iter__(self) -> Iterator[Any]:
        yield from self.waiting


class _Loaded:
    """An array, where a tensor would travel by shared memory, of which containers have little."""

    def __init__(self, values: NDArray[Any] | Tensor) -> None:
        self.values = values

    def pin_memory(self) -> "_Loaded":
        return _Loaded(torch.as_tensor(self.values).pin_memory())


class _Batches(Dataset[_Loaded | InputError]):
    def __init__(self, make: Callable[[Any], NDArray[Any]]) -> None:
        self._make = make

    def __getitem__(self, job: Any) -> _Loaded | InputError:
        try:
            return _Loaded(self._make(job))
        except InputError as error:  # if it were raised, torch would bury it in a traceback
            return InputError(str(error))


def _unchanged(batch: Any) -> Any:
    return batch


def _start_method() -> str:
    return "fork" if sys.platform == "linux" else "spawn"


def _would_run_twice() -> bool:
    """A spawned worker imports the main script, which a user may not have written for that."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    if _start_method() == "fork" or script is None or multiprocessing.parent_process():
        return False
    return {"irm-lab", "irm-lab.exe", "irm_core"}.isdisjoint(Path(script).parts[-2:])


def _end_with_parent(_: int) -> None:
    """If the run is killed, a worker would wait for ever to hand over its last batch."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
