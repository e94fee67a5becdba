"""The background queue: one worker thread that trains one run at a time.

It knows nothing of pages, which poll its jobs. So a job outlives the tab that asked for it.
"""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from irm_core import estimate
from irm_core.config import RunConfig
from irm_core.errors import InputError
from irm_core.progress import Cancelled, Progress
from irm_core.run import Run, run_id
from irm_core.runner import attempt
from irm_core.store import Store
from irm_core.sweep import Sweep

MAX_WAITING = 500
ENDED_JOBS_KEPT = 200
_SINGLE = ""


@dataclass(eq=False)
class Job:
    id: str
    config: RunConfig
    modelled_seconds: float
    wanted_by: set[str] = field(default_factory=set)
    """Names of the sweeps that want it, and "" if it was asked for alone. Empty once cancelled."""
    progress: Progress | None = None
    outcome: Run | None = None

    @property
    def state(self) -> str:
        """Waiting, running, or the status of its run."""
        if self.outcome:
            return self.outcome.status
        return "running" if self.progress else "waiting"

    @property
    def is_single(self) -> bool:
        return _SINGLE in self.wanted_by

    @property
    def sweeps(self) -> set[str]:
        return self.wanted_by - {_SINGLE}


class JobQueue:
    def __init__(
        self, store: Store, *, device: str = "auto", before_work: Callable[[], None] | None = None
    ) -> None:
        """`before_work` runs once on the worker thread, before its first job."""
        self.store, self.device = store, device
        self._before_work = before_work
        self._changed = threading.Condition()
        self._active: list[Job] = []
        self._ended: dict[str, Job] = {}
        self._worker: threading.Thread | None = None
        self._closed = False
        self.ended_count = 0
        """Rises whenever a job ends, so that a page can tell when to redraw."""

    def submit(self, config: RunConfig) -> Job:
        """Queue one run, ahead of waiting sweeps. A stored or queued run is not trained again."""
        config = config.resolve()
        return self._request({run_id(config): config}, _SINGLE)[0]

    def submit_sweep(self, sweep: Sweep, name: str) -> list[Job]:
        return self._request(sweep.configs, name)

    def cancel(self, job_id: str) -> None:
        self._withdraw(lambda job: job.wanted_by.clear() if job.id == job_id else None)

    def cancel_sweep(self, name: str) -> None:
        """Cancel the sweep's jobs, except those that something else wants too."""
        self._withdraw(lambda job: job.wanted_by.discard(name))

    def active(self) -> list[Job]:
        """The running job, then the waiting ones in the order in which they will run."""
        with self._changed:
            return sorted(self._active, key=lambda job: (not job.progress, not job.is_single))

    def ended(self) -> list[Job]:
        """Recently ended jobs, newest first."""
        with self._changed:
            return list(reversed(self._ended.values()))

    def get(self, job_id: str) -> Job | None:
        with self._changed:
            queued = [job for job in self._active if job.id == job_id]
            return queued[-1] if queued else self._ended.get(job_id)

    def wait_until_idle(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._active, timeout)

    def start(self) -> None:
        """Start the worker, if no job has yet."""
        with self._changed:
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="irm-lab", daemon=True)
                self._worker.start()

    def close(self, timeout: float = 10) -> None:
        """Cancel everything and let the worker leave torch, which aborts if cut off at exit."""
        self._closed = True
        self._withdraw(lambda job: job.wanted_by.clear())
        if self._worker:
            self._worker.join(timeout)

    def _request(self, configs: dict[str, RunConfig], requester: str) -> list[Job]:
        # This also refuses a run that is too long.
        seconds = {key: estimate.modelled_seconds(config) for key, config in configs.items()}
        with self._changed:
            jobs = {job.id: job for job in self._active if job.wanted_by}
            new = []
            for key, config in configs.items():
                if key not in jobs:
                    jobs[key] = Job(key, config, seconds[key], outcome=self.store.get(key))
                    new += [] if jobs[key].outcome else [jobs[key]]
            if len(self._active) + len(new) > MAX_WAITING:
                raise InputError(
                    f"The queue holds at most {MAX_WAITING} runs. It has {len(self._active)}, and "
                    f"this would add {len(new)}. Use `irm-lab sweep` for larger grids."
                )
            for key in configs:
                jobs[key].wanted_by.add(requester)
            self._active += new
            self._changed.notify_all()
            if new:
                self.start()
            return [jobs[key] for key in configs]

    def _withdraw(self, change: Callable[[Job], None]) -> None:
        with self._changed:
            for job in list(self._active):
                change(job)
                if not job.wanted_by and not job.progress:
                    self._end(job, Run.cancelled(job.id, job.config))
            self._changed.notify_all()

    def _end(self, job: Job, outcome: Run) -> None:
        with self._changed:
            job.outcome = outcome
            # Its history is in the store now; holding it here would grow the server.
            job.progress = job.progress and dataclasses.replace(job.progress, history=())
            self._active.remove(job)
            self._ended.pop(job.id, None)
            self._ended[job.id] = job
            if len(self._ended) > ENDED_JOBS_KEPT:
                del self._ended[next(iter(self._ended))]
            self.ended_count += 1
            self._changed.notify_all()

    def _work(self) -> None:
        if self._before_work:
            self._before_work()
        while job := self._next_job():
            self._end(job, self._train(job))

    def _next_job(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._active or self._closed)
            if self._closed:
                return None
            job = self.active()[0]
            job.progress = Progress("Starting")
            return job

    def _train(self, job: Job) -> Run:
        def observe(progress: Progress) -> None:
            if not job.wanted_by:
                raise Cancelled
            job.progress = progress

        return attempt(job.config, device=self.device, store=self.store, observer=observe)
