"""Worker processes, which do tasks for commands and for the dashboard's queue."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import TypeVar

from irm_core.common import IrmLabError, devices
from irm_core.common.lazy import torch
from irm_core.config import plugins
from irm_core.execution.tasks import ComputeTask, Ending
from irm_core.execution.worker_process import CANCEL, send
from irm_core.progress import Cancelled, Observer, Progress, ignore

T = TypeVar("T")

KILLED = "Its worker process was killed or crashed, perhaps for lack of memory."

# Not multiprocessing: its children import the main module, which Streamlit makes a page.
_START = "from irm_core.execution.worker_process import serve; serve()"
_training_here = threading.Lock()


class Worker:
    """A process that does one thing at a time, and ends with this one.

    It starts when it is first needed, and again after it has died or CUDA has failed in it.
    """

    def __init__(self, slot: int = 0, device: str = "auto", *, niceness: int = 0) -> None:
        self.slot, self.device, self.niceness = slot, device, niceness
        self.threads = 1
        """For the next call."""
        self.holds_gpu = False
        self._process: subprocess.Popen[bytes] | None = None
        self._closed, self._starting = False, threading.Lock()

    def call(self, work: Callable[..., T], observer: Observer = ignore) -> T:
        """Return `work(device=…, observer=…)`. Both it and its result are pickled.

        Its errors, and the worker's death, are raised as IrmLabError.
        """
        try:
            with self._starting:
                process = self._running()
        except OSError as error:
            raise IrmLabError(f"Cannot start a worker process: {error.strerror}.") from error
        assert process.stdin and process.stdout
        files, device = plugins.loaded_files(), devices.for_worker(self.slot, self.device)
        call = partial(_call, pickle.dumps(work), files, device, self.threads)
        try:
            send(process.stdin, pickle.dumps(call))
            while (reply := pickle.load(process.stdout))[0] == "progress":
                try:
                    observer(reply[1])
                except Cancelled:
                    send(process.stdin, CANCEL)
            context = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.stop()
            raise IrmLabError(KILLED) from error
        self.holds_gpu = context == "open"
        if context == "broken":
            self.stop()
        kind, value = reply
        if kind == "error":
            raise IrmLabError(value)
        return value

    def attempt(self, task: ComputeTask[T], observer: Observer = ignore) -> Ending[T]:
        try:
            if ending := self.call(partial(_attempt_if_known, task), observer):
                return ending
            # Code that a script has registered, or whose file has changed since, exists only here.
            with _turn_here(observer):
                return task.attempt(self.device, observer)
        except Cancelled:
            return Ending("cancelled")
        except Exception as error:
            return Ending.failed(error)

    def stop(self) -> None:
        self.holds_gpu = False
        if process := self._process:
            process.kill()
            process.wait()

    def close(self) -> None:
        """Stop for good, even if another thread is just about to call."""
        with self._starting:
            self._closed = True
            self.stop()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise IrmLabError("Its worker process was stopped.")
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )
            if self.niceness and sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, self._process.pid, self.niceness)
        return self._process


@contextlib.contextmanager
def _turn_here(observer: Observer) -> Iterator[None]:
    """One thread trains at a time, since a user's network draws from torch's global generator."""
    while not _training_here.acquire(timeout=0.2):
        observer(Progress("Waiting for another run"))
    try:
        yield
    finally:
        _training_here.release()


def in_workers(
    tasks: Sequence[ComputeTask[T]], workers: int, device: str, observer: Observer
) -> Iterator[tuple[ComputeTask[T], Ending[T]]]:
    """Yield each task as it ends. A worker that dies fails its own task and is replaced."""
    # The longest go first, so that no worker is left with one at the end.
    tasks = sorted(tasks, key=lambda task: -task.modelled_seconds())
    everyone = [Worker(slot, device) for slot in range(min(workers, len(tasks)))]
    idle = queue.SimpleQueue[Worker]()
    for worker in everyone:
        worker.threads = max(1, devices.cores() // len(everyone))
        idle.put(worker)

    def do(task: ComputeTask[T]) -> tuple[ComputeTask[T], Ending[T]]:
        worker = idle.get()
        try:
            return task, worker.attempt(task, observer)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(max(1, len(everyone)))
    try:
        for future in as_completed([threads.submit(do, task) for task in tasks]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in everyone:
            worker.close()


def _call(
    work: bytes, plugin_files: list[Path], device: str, threads: int, observer: Observer
) -> object:
    torch.set_num_threads(threads)
    # A file may be gone or broken by now. Only the runs that use it are affected.
    for file in plugin_files:
        with contextlib.suppress(IrmLabError):
            plugins.load_once([file])
    return pickle.loads(work)(device=device, observer=observer)


def _attempt_if_known(task: ComputeTask[T], device: str, observer: Observer) -> Ending[T] | None:
    with contextlib.suppress(IrmLabError):
        if task.current_id() == task.id:
            return task.attempt(device, observer)
    return None
