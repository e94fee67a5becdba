"""Following the queue and the store while a page is open."""

import itertools
from collections.abc import Callable, Collection, Hashable

import streamlit as st

from irm_core.common import plurals
from irm_core.execution.jobs import HOST, Job
from irm_core.progress import Progress
from irm_core.runs import estimate
from irm_core.ui import access, dialogs, display, state, url

WATCH_SECONDS = 1.0
PROGRESS_SECONDS = 0.5
WAITING_SECONDS = 5.0
WATCHERS_AT_FULL_RATE = 4
ROWS_SHOWN = 4


def watch() -> None:
    """Redraw the page when a job starts or ends, or a run appears, whoever caused it."""
    drawn, calls = _situation(), itertools.count()

    @st.fragment(run_every=WATCH_SECONDS)
    def poll() -> None:
        if next(calls) == 0:  # the page's own drawing, not the timer
            return
        url.catch_up()
        if (_situation() != drawn and not dialogs.is_open()) or url.current_visit().undrawn:
            st.rerun()

    poll()


def panel(run_ids: Collection[str] = (), above: Callable[[], None] | None = None) -> None:
    """The queue's progress, with ways to cancel, and why any of these runs failed.

    `above` is redrawn with the progress, for a chart that moves. An idle queue draws nothing.
    """
    queue = state.queue()
    ended = queue.ended_count

    @st.fragment(run_every=refresh_seconds(queue.active(), access.who()))
    def refresh() -> None:
        if queue.ended_count != ended and not dialogs.is_open():
            st.rerun()
        if above:
            above()
        if jobs := queue.active():
            with st.container(border=True, gap="xsmall"):
                _jobs(jobs)

    refresh()
    _failures(run_ids)


def refresh_seconds(jobs: list[Job], who: str) -> float | None:
    """All pages share one core, so a class gets fewer of them."""
    if not jobs:
        return None
    watched = [job for job in jobs if job.progress] or jobs[:1]
    own = [job for job in watched if who == HOST or job.is_wanted_by(who)]
    if not own:
        return WAITING_SECONDS
    return PROGRESS_SECONDS * max(1, len(own[0].wanted_by) / WATCHERS_AT_FULL_RATE)


def _situation() -> Hashable:
    queue = state.queue()
    return state.library().version(), queue.ended_count, len(queue.active())


def _jobs(jobs: list[Job]) -> None:
    """The running jobs, and what this browser may cancel: for the host, everything."""
    who = access.who()
    alone = [job for job in jobs if job.progress or (job.is_single and _may_cancel(job))]
    alone.sort(key=lambda job: not (job.progress or job.is_wanted_by(who)))
    for job in alone[:ROWS_SHOWN]:
        _job(job, jobs)
    if len(alone) > ROWS_SHOWN:
        st.caption(f"{plurals.count(len(alone) - ROWS_SHOWN, 'more run')} waiting.")
    for name in sorted({name for job in jobs for name in job.sweeps(who)}):
        _sweep(name, [job for job in jobs if name in job.sweeps(who)], jobs)


def _job(job: Job, jobs: list[Job]) -> None:
    status = _status(job.progress) if job.progress else _place(job, jobs)
    share = job.progress.share if job.progress else 0.0
    with _row():
        st.progress(
            share,
            f"**{display.plain(job.task.title)}** · {status if job.wanted_by else 'Cancelling'}",
        )
        st.button(
            "Cancel",
            key=f"cancel:{job.id}:{id(job)}",
            on_click=state.queue().cancel,
            args=[job.id, access.who()],
            disabled=not _may_cancel(job),
            help=None if _may_cancel(job) else "Someone else asked for this run.",
        )


def _sweep(name: str, left: list[Job], jobs: list[Job]) -> None:
    status = f"{plurals.count(len(left), 'run')} left, about {_time_left(left)}"
    if not left[0].progress:
        status += f" · {_place(left[0], jobs)}"
    with _row():
        st.markdown(f"**{display.plain(name)}** · {status}", width="stretch")
        st.button(
            "Cancel all",
            key=f"drop:{name}",
            on_click=state.queue().cancel_sweep,
            args=[name, access.who()],
        )


def _may_cancel(job: Job) -> bool:
    return access.who() == HOST or job.is_wanted_by(access.who())


def _place(job: Job, jobs: list[Job]) -> str:
    ahead = jobs[: jobs.index(job)]
    return f"Number {len(ahead) + 1} in the queue, starts in about {_time_left(ahead)}"


def _row() -> display.Place:
    return st.container(horizontal=True, wrap=False, vertical_alignment="center")


def _status(progress: Progress) -> str:
    stage = display.plain(progress.stage)
    if progress.seconds_left is None:
        return stage
    left = estimate.duration(progress.seconds_left)
    return f"{stage}, {progress.done:,} of {progress.total:,}, {left} left"


def _time_left(jobs: list[Job]) -> str:
    return state.time_for(list(map(_modelled_seconds_left, jobs)))


def _modelled_seconds_left(job: Job) -> float:
    """A running job's own estimate counts, since its bar shows that one."""
    if job.progress and job.progress.seconds_left is not None:
        return job.progress.seconds_left / state.pace()
    return job.modelled_seconds * (1 - (job.progress.share if job.progress else 0))


def _failures(run_ids: Collection[str]) -> None:
    queue, causes = state.queue(), dict[str, list[Job]]()
    for job in queue.ended():
        if job.id in run_ids and job.ending and job.state == "failed" and queue.get(job.id) is job:
            causes.setdefault(job.ending.cause, []).append(job)
    for cause, jobs in causes.items():
        others = f" and {plurals.count(len(jobs) - 1, 'other run')}" if len(jobs) > 1 else ""
        st.error(
            f"**{display.plain(jobs[0].task.title)}**{others} failed. {display.message(cause)}"
        )
