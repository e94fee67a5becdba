"""What all visitors share: the stored runs and the job queue.

These live in the module, not in st.cache_resource, where "Clear cache" would orphan the workers.
"""

import atexit
import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from irm_core.common import devices
from irm_core.common.paths import home_folder
from irm_core.execution.jobs import JobQueue
from irm_core.execution.pool import Pool
from irm_core.results.library import Library
from irm_core.runs import Store, estimate
from irm_core.ui import access

_creating = threading.Lock()


def library() -> Library:
    """What this browser may see."""
    whole, public, _ = _shared()
    return whole if access.sees_own_data() else public


def queue() -> JobQueue:
    return _shared()[2]


def pace() -> float:
    return estimate.pace(library().listing().own)


def time_for(modelled_seconds: Sequence[float]) -> str:
    """How long the queue would take over jobs of these lengths, in words."""
    abreast = max(1, min(len(modelled_seconds), queue().width))
    return estimate.duration(sum(modelled_seconds) * pace() / abreast)


def _shared() -> tuple[Library, Library, JobQueue]:
    with _creating:
        return _create(home_folder())


@cache
def _create(folder: Path) -> tuple[Library, Library, JobQueue]:
    store = Store(folder / "runs")
    device = os.environ.get(devices.DEVICE_VARIABLE, "auto")
    jobs = JobQueue(store, Pool(device))
    atexit.register(jobs.close)
    shipped = Store.of_shipped_runs()
    public = Library(store, shipped, lambda config: access.is_public(config.dataset, config.data))
    return Library(store, shipped), public, jobs
