"""What all visitors share: the stored runs and the job queue.

These live in the module, not in st.cache_resource, where "Clear cache" would orphan the worker.
"""

import atexit
import contextlib
import os
import threading
from functools import cache
from pathlib import Path

from irm_core.common import devices
from irm_core.common.lazy import torch
from irm_core.common.paths import cache_folder
from irm_core.results.library import Library
from irm_core.runs import Store
from irm_core.sweep.jobs import JobQueue

FEW_CORES = 4
REDRAW_SECONDS = 0.25

_creating = threading.Lock()


def library() -> Library:
    return _shared()[0]


def queue() -> JobQueue:
    return _shared()[1]


def make_way_for_redraw() -> None:
    """On a small machine the browser needs the core that is training, too."""
    if devices.cores() <= FEW_CORES:
        queue().rest(REDRAW_SECONDS)


def _shared() -> tuple[Library, JobQueue]:
    with _creating:
        return _create(cache_folder())


@cache
def _create(folder: Path) -> tuple[Library, JobQueue]:
    store = Store(folder / "runs")
    device = os.environ.get(devices.DEVICE_VARIABLE, "auto")
    jobs = JobQueue(store, device=device, before_work=_leave_a_core_for_pages)
    atexit.register(jobs.close)
    return Library(store, Store.of_shipped_runs()), jobs


def _leave_a_core_for_pages() -> None:
    # If torch is broken, the first job fails and shows why.
    with contextlib.suppress(ImportError, OSError):
        threads = torch.get_num_threads()
        if devices.cores() <= FEW_CORES:
            torch.set_num_threads(max(1, min(threads, devices.cores() - 1)))
