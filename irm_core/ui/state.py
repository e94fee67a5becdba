"""What all visitors share: the stored runs and the job queue.

These live in the module, not in st.cache_resource, where "Clear cache" would orphan the workers.
"""

import atexit
import os
import threading
from functools import cache
from pathlib import Path

from irm_core.common import devices
from irm_core.common.paths import cache_folder
from irm_core.execution.jobs import JobQueue
from irm_core.execution.pool import Pool
from irm_core.results.library import Library
from irm_core.runs import Store

_creating = threading.Lock()


def library() -> Library:
    return _shared()[0]


def queue() -> JobQueue:
    return _shared()[1]


def _shared() -> tuple[Library, JobQueue]:
    with _creating:
        return _create(cache_folder())


@cache
def _create(folder: Path) -> tuple[Library, JobQueue]:
    store = Store(folder / "runs")
    device = os.environ.get(devices.DEVICE_VARIABLE, "auto")
    jobs = JobQueue(store, Pool(device))
    atexit.register(jobs.close)
    return Library(store, Store.of_shipped_runs()), jobs
