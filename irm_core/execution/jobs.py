"""The background queue: a thread that hands jobs to worker processes.

It knows nothing of pages, which poll its jobs. So a job outlives the tab that asked for it.
"""

import dataclasses
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.execution.journal import Journal
from irm_core.execution.pool import Pool
from irm_core.execution.tasks import ComputeTask, Ending, TrainingTask
from irm_core.execution.workers import Worker
from irm_core.progress import Cancelled, Progress
from irm_core.runs import Store, estimate, run_id

MAX_WAITING = 500
ENDED_JOBS_KEPT = 200
IDLE_SECONDS = 60
# So that one visitor cannot hold up a class. The host has neither limit.
VISITOR_MAX_RUNS = 40
VISITOR_MAX_RUN_SECONDS = 180

HOST = "host"
RESUMED = "Resumed runs"


class JobRequest(NamedTuple):
    who: str
    sweep: str = ""
    """Empty for a run that was asked for alone."""


@dataclass(eq=False)
class Job:
    task: ComputeTask[Any]
    modelled_seconds: float
    wanted_by: frozenset[JobRequest] = frozenset()
    """Empty once cancelled. It is replaced, never changed, because pages read it unlocked."""
    progress: Progress | None = None
    ending: Ending[Any] | None = None

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def state(self) -> str:
        """Waiting, running, finished, failed or cancelled."""
        if self.ending:
            return self.ending.status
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
    def __init__(self, store: Store, pool: Pool) -> None:
        self.store, self._pool = store, pool
        self._changed = threading.Condition()
        self._active: list[Job] = []
        self._ended: dict[str, Job] = {}
        self._thread: threading.Thread | None = None
        self._closed = False
        self._journal = Journal(store.folder.with_name("queue"))
        self._interrupted = self._journal.read()
        self.ended_count = 0
        """Rises whenever a job ends, so that a page can tell when to redraw."""

    @property
    def width(self) -> int:
        """How many jobs can run at once."""
        return len(self._pool.workers)

    @property
    def device(self) -> str:
        return self._pool.workers[0].device

    def submit(
        self, tasks: Sequence[ComputeTask[Any]], name: str = "", who: str = HOST, pace: float = 1
    ) -> list[Job]:
        """Without a name, they go ahead of waiting sweeps. What is kept or queued is not redone.

        Only training is offered again after a restart. A visitor's limit goes by this machine's
        `pace`, as the time that a page has told them does.
        """
        # The estimate also refuses a run that would fail.
        asked = [Job(task, task.modelled_seconds()) for task in tasks]
        with self._changed:
            jobs = {job.id: job for job in self._active if job.wanted_by}
            new = []
            for job in (job for job in asked if jobs.setdefault(job.id, job) is job):
                if (result := job.task.kept()) is None:
                    new.append(job)
                else:
                    job.ending = Ending("finished", result, reused=True)
            _check_room(self._active, new, who, pace)
            for job in asked:
                jobs[job.id].wanted_by |= {JobRequest(who, name)}
            for job in new:
                self._interrupted.pop(job.id, None)
                if isinstance(job.task, TrainingTask):
                    self._journal.add(job.id, job.task.config)
            self._active += new
            self._changed.notify_all()
            if new:
                self.start()
            return [jobs[job.id] for job in asked]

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
        self.submit(TrainingTask.of_each(configs, self.store), RESUMED)
        self.forget_interrupted()

    def forget_interrupted(self) -> None:
        with self._changed:
            for key in self._interrupted:
                self._journal.remove(key)
            self._interrupted = {}

    def active(self) -> list[Job]:
        """The running jobs, then the waiting ones in the order in which they will run."""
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
        """Start the thread and the first worker, if no job has yet."""
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="irm-lab", daemon=True)
                self._thread.start()

    def close(self, timeout: float = 10) -> None:
        """Interrupt every job, and wait: a thread that is cut off inside torch aborts at exit."""
        self._closed = True
        self._withdraw(lambda job, request: True)
        self._pool.close()
        if self._thread:
            self._thread.join(timeout)

    def _withdraw(self, is_withdrawn: Callable[[Job, JobRequest], bool]) -> None:
        with self._changed:
            for job in list(self._active):
                job.wanted_by = frozenset(r for r in job.wanted_by if not is_withdrawn(job, r))
                if not job.wanted_by and not job.progress:
                    self._end(job, Ending("cancelled"))
            self._changed.notify_all()

    def _end(self, job: Job, ending: Ending[Any]) -> None:
        with self._changed:
            job.ending = ending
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
        self._pool.warm_up()
        while started := self._next_job():
            threading.Thread(target=self._do, args=started, daemon=True).start()
        self.wait_until_idle()

    def _next_job(self) -> tuple[Job, Worker] | None:
        def waiting() -> list[Job]:
            return [job for job in self.active() if not job.progress]

        def is_due() -> bool:
            return self._closed or (bool(waiting()) and self._pool.has_room)

        with self._changed:
            while not self._changed.wait_for(is_due, IDLE_SECONDS):
                self._pool.shrink()
            if self._closed:
                return None
            job, *others = waiting()
            job.progress = Progress("Starting")
            return job, self._pool.take(1 + len(others))

    def _do(self, job: Job, worker: Worker) -> None:
        def observe(progress: Progress) -> None:
            if not job.wanted_by:
                raise Cancelled
            job.progress = progress

        ending = worker.attempt(job.task, observe)
        with self._changed:
            self._pool.give_back(worker)
            self._end(job, ending)


def _check_room(active: list[Job], new: list[Job], who: str, pace: float) -> None:
    if len(active) + len(new) > MAX_WAITING:
        raise InputError(
            f"The queue holds at most {MAX_WAITING} runs. It has {len(active)}, and this would "
            f"add {len(new)}. Try again later, or use `irm-lab sweep` for larger grids."
        )
    if who == HOST or not new:
        return
    if (longest := pace * max(job.modelled_seconds for job in new)) > VISITOR_MAX_RUN_SECONDS:
        raise InputError(
            f"This server is shared, so a run may take about "
            f"{estimate.duration(VISITOR_MAX_RUN_SECONDS)} at most; the longest needs about "
            f"{estimate.duration(longest)}. Please try fewer epochs or a smaller network."
        )
    if (own := sum(job.is_wanted_by(who) for job in active)) + len(new) > VISITOR_MAX_RUNS:
        raise InputError(
            f"This server is shared, so each visitor may queue {VISITOR_MAX_RUNS} runs. You have "
            f"{own}, and this would add {len(new)}. Please ask for fewer, or wait a little."
        )
