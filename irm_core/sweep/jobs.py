"""The background queue: one worker thread that trains one run at a time.

It knows nothing of pages, which poll its jobs. So a job outlives the tab that asked for it.
"""

import dataclasses
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.progress import Cancelled, Progress
from irm_core.runs import Run, Store, estimate, run_id
from irm_core.sweep import Sweep
from irm_core.sweep.journal import Journal
from irm_core.training.runner import attempt

MAX_WAITING = 500
ENDED_JOBS_KEPT = 200
# So that one visitor cannot hold up a class. The host has neither limit.
VISITOR_MAX_RUNS = 40
VISITOR_MAX_RUN_SECONDS = 180

HOST = "host"
RESUMED = "Resumed runs"


class Request(NamedTuple):
    who: str
    sweep: str = ""
    """Empty for a run that was asked for alone."""


@dataclass(eq=False)
class Job:
    id: str
    config: RunConfig
    modelled_seconds: float
    wanted_by: frozenset[Request] = frozenset()
    """Empty once cancelled. It is replaced, never changed, because pages read it unlocked."""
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
        return any(not request.sweep for request in self.wanted_by)

    def is_wanted_by(self, who: str) -> bool:
        return any(request.who == who for request in self.wanted_by)

    def sweeps(self, who: str = HOST) -> set[str]:
        """The sweeps with this job that `who` may cancel."""
        return {r.sweep for r in self.wanted_by if r.sweep and who in (HOST, r.who)}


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
        self._rest_ends = -math.inf
        self._journal = Journal(store.folder.with_name("queue"))
        self._interrupted = self._journal.read()
        self.ended_count = 0
        """Rises whenever a job ends, so that a page can tell when to redraw."""

    def submit(self, config: RunConfig, who: str = HOST) -> Job:
        """Queue one run, ahead of waiting sweeps. A stored or queued run is not trained again."""
        config = config.resolve()
        return self._request({run_id(config): config}, Request(who))[0]

    def submit_sweep(self, sweep: Sweep, name: str, who: str = HOST) -> list[Job]:
        return self._request(sweep.configs, Request(who, name))

    def cancel(self, job_id: str, who: str = HOST) -> None:
        """The host withdraws everyone's requests, and a visitor only their own."""
        self._withdraw(lambda job, request: job.id == job_id and who in (HOST, request.who))

    def cancel_sweep(self, name: str, who: str = HOST) -> None:
        """Cancel the sweep's jobs, except those that something else wants too."""
        self._withdraw(lambda _, request: request.sweep == name and who in (HOST, request.who))

    def interrupted(self) -> dict[str, RunConfig]:
        """The jobs that an earlier server left unfinished, and that nobody has asked for since."""
        with self._changed:
            for key in [key for key in self._interrupted if self.store.reusable(key)]:
                self._journal.remove(key)
                del self._interrupted[key]
            return dict(self._interrupted)

    def resume(self) -> None:
        # Their ids are worked out anew, since the code or the data may have changed meanwhile.
        configs = {run_id(config): config for config in self.interrupted().values()}
        self._request(configs, Request(HOST, RESUMED))
        self.forget_interrupted()

    def forget_interrupted(self) -> None:
        with self._changed:
            for key in self._interrupted:
                self._journal.remove(key)
            self._interrupted = {}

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

    def rest(self, seconds: float) -> None:
        """Pause training briefly. It then works at least as long, so it is never starved."""
        if (now := time.monotonic()) > self._rest_ends + seconds:
            self._rest_ends = now + seconds

    def start(self) -> None:
        """Start the worker, if no job has yet."""
        with self._changed:
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="irm-lab", daemon=True)
                self._worker.start()

    def close(self, timeout: float = 10) -> None:
        """Interrupt every job and let the worker leave torch, which aborts if cut off at exit."""
        self._closed = True
        self._withdraw(lambda job, request: True)
        if self._worker:
            self._worker.join(timeout)

    def _request(self, configs: dict[str, RunConfig], request: Request) -> list[Job]:
        # This also refuses a run that is too long.
        seconds = {key: estimate.modelled_seconds(config) for key, config in configs.items()}
        with self._changed:
            jobs = {job.id: job for job in self._active if job.wanted_by}
            new = []
            for key, config in configs.items():
                if key not in jobs:
                    jobs[key] = Job(key, config, seconds[key], outcome=self.store.reusable(key))
                    new += [] if jobs[key].outcome else [jobs[key]]
            _check_room(self._active, new, request.who)
            for key in configs:
                jobs[key].wanted_by |= {request}
            for job in new:
                self._interrupted.pop(job.id, None)
                self._journal.add(job.id, job.config)
            self._active += new
            self._changed.notify_all()
            if new:
                self.start()
            return [jobs[key] for key in configs]

    def _withdraw(self, is_withdrawn: Callable[[Job, Request], bool]) -> None:
        with self._changed:
            for job in list(self._active):
                job.wanted_by = frozenset(r for r in job.wanted_by if not is_withdrawn(job, r))
                if not job.wanted_by and not job.progress:
                    self._end(job, Run.cancelled(job.id, job.config))
            self._changed.notify_all()

    def _end(self, job: Job, outcome: Run) -> None:
        with self._changed:
            job.outcome = outcome
            # Its history is in the store now; holding it here would grow the server.
            job.progress = job.progress and dataclasses.replace(job.progress, history=())
            self._active.remove(job)
            if not self._closed and all(other.id != job.id for other in self._active):
                self._journal.remove(job.id)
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
            if (left := self._rest_ends - time.monotonic()) > 0:
                time.sleep(left)

        return attempt(job.config, device=self.device, store=self.store, observer=observe)


def _check_room(active: list[Job], new: list[Job], who: str) -> None:
    if len(active) + len(new) > MAX_WAITING:
        raise InputError(
            f"The queue holds at most {MAX_WAITING} runs. It has {len(active)}, and this would "
            f"add {len(new)}. Try again later, or use `irm-lab sweep` for larger grids."
        )
    if who == HOST or not new:
        return
    if (longest := max(job.modelled_seconds for job in new)) > VISITOR_MAX_RUN_SECONDS:
        raise InputError(
            f"This server is shared, so a run may take about "
            f"{estimate.duration(VISITOR_MAX_RUN_SECONDS)} at most; this one needs about "
            f"{estimate.duration(longest)}. Please try fewer epochs or a smaller network."
        )
    if (own := sum(job.is_wanted_by(who) for job in active)) + len(new) > VISITOR_MAX_RUNS:
        raise InputError(
            f"This server is shared, so each visitor may queue {VISITOR_MAX_RUNS} runs. You have "
            f"{own}, and this would add {len(new)}. Please ask for fewer, or wait a little."
        )
