import threading

import pytest

from irm_core import InputError, RunConfig
from irm_core.execution import jobs, tasks
from irm_core.execution.jobs import JobQueue
from irm_core.experiments.grid import plan_sweep
from irm_core.progress import Progress
from irm_core.runs.run import run_id
from irm_core.training import runner
from tests.queueing import PoolInThisProcess, submit, submit_sweep

PATIENCE = 120
TINY = {"method": "erm", "hidden": 4, "steps": 2}


def tiny(seed=0, **changes):
    return RunConfig(**TINY | changes, seed=seed)


def seeds(*numbers):
    return plan_sweep(TINY, {"seed": numbers}).configs


class Gate:
    """Holds each job at its first report, and notes the order in which they start."""

    def __init__(self):
        self.started, self.reached, self.opened = [], threading.Event(), threading.Event()

    def train(self, config, *, observer, **options):
        def held(progress):
            self.reached.set()
            assert self.opened.wait(PATIENCE)
            observer(progress)

        self.started.append(config.seed)
        return runner.train(config, observer=held, **options)


@pytest.fixture
def gate(monkeypatch):
    gate = Gate()
    monkeypatch.setattr(tasks, "train", gate.train)
    return gate


@pytest.fixture
def queue(store, gate):
    queue = JobQueue(store, PoolInThisProcess())
    yield queue
    gate.opened.set()
    queue.close(PATIENCE)


def finish(queue, gate):
    gate.opened.set()
    assert queue.wait_until_idle(PATIENCE)


def test_a_job_trains_in_the_background_and_is_stored(queue, gate, store):
    job = submit(queue, tiny())
    assert gate.reached.wait(PATIENCE)
    assert job.state == "running"
    finish(queue, gate)
    assert job.state == "finished"
    assert store.get(job.id).score == job.ending.result.score
    assert (job.progress.share, job.progress.history) == (1, ())


def test_asking_twice_trains_once(queue, gate):
    assert submit(queue, tiny()) is submit(queue, tiny())
    finish(queue, gate)
    assert submit(queue, tiny()).ending.result.cached
    assert gate.started == [0]


def test_many_visitors_asking_at_once_train_once(queue, gate):
    visitors = [threading.Thread(target=submit, args=[queue, tiny()]) for _ in range(8)]
    for visitor in visitors:
        visitor.start()
    for visitor in visitors:
        visitor.join()
    assert len(queue.active()) == 1


def test_a_single_run_goes_ahead_of_a_waiting_sweep(queue, gate):
    submit_sweep(queue, seeds(0, 1, 2), "sweep")
    assert gate.reached.wait(PATIENCE)
    submit(queue, tiny(9))
    finish(queue, gate)
    assert gate.started == [0, 9, 1, 2]


def test_cancelled_jobs_store_nothing_and_can_be_asked_for_again(queue, gate, store):
    running, waiting = submit(queue, tiny(0)), submit(queue, tiny(1))
    assert gate.reached.wait(PATIENCE)
    queue.cancel(waiting.id)
    queue.cancel(running.id)
    again = submit(queue, tiny(0))
    finish(queue, gate)
    assert [job.state for job in (running, waiting, again)] == [
        "cancelled",
        "cancelled",
        "finished",
    ]
    assert [run.id for run in store.runs()] == [again.id]
    assert queue.get(again.id) is again


def test_cancelling_a_sweep_spares_what_others_want(queue, gate, store):
    submit_sweep(queue, seeds(0, 1, 2, 3), "first")
    submit_sweep(queue, seeds(2), "second")
    submit(queue, tiny(3))
    queue.cancel_sweep("first")
    finish(queue, gate)
    assert sorted(run.config.seed for run in store.runs()) == [2, 3]


def test_a_failed_job_keeps_its_cause_and_the_queue_goes_on(queue, gate, monkeypatch):
    real = runner.train

    def fail_on_seed_0(config, **options):
        if config.seed == 0:
            raise ZeroDivisionError("no luck")
        return real(config, **options)

    monkeypatch.setattr(runner, "train", fail_on_seed_0)
    failed, following = submit_sweep(queue, seeds(0, 1), "sweep")
    finish(queue, gate)
    assert (failed.state, failed.ending.cause) == ("failed", "ZeroDivisionError: no luck")
    assert following.state == "finished"


def test_a_full_queue_refuses_the_whole_sweep(queue, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_WAITING", 2)
    with pytest.raises(InputError, match="at most 2 runs"):
        submit_sweep(queue, seeds(0, 1, 2), "sweep")
    assert queue.active() == []


def test_a_run_that_is_too_long_is_refused_before_it_is_queued(queue):
    with pytest.raises(InputError, match="the limit is"):
        submit(queue, RunConfig(epochs=10_000, batch_size=1))


def test_only_recent_ended_jobs_are_kept(queue, gate, monkeypatch):
    monkeypatch.setattr(jobs, "ENDED_JOBS_KEPT", 2)
    submit_sweep(queue, seeds(0, 1, 2), "sweep")
    finish(queue, gate)
    assert [job.task.config.seed for job in queue.ended()] == [2, 1]
    assert queue.get(run_id(tiny(0))) is None


def test_time_left_follows_the_pace_so_far():
    assert Progress("Training", done=25, total=100, seconds=2).seconds_left == 6
    assert Progress("Starting").seconds_left is None


def test_a_visitor_withdraws_only_their_own_request_and_the_host_anyones(queue, gate):
    submit(queue, tiny(0), "ann")
    shared = submit(queue, tiny(1), "ann")
    assert submit(queue, tiny(1), "bob") is shared
    for who in ("ann", "bob"):
        submit_sweep(queue, seeds(2, 3), "sweep", who)
    queue.cancel(shared.id, "eve")
    queue.cancel(shared.id, "ann")
    queue.cancel_sweep("sweep", "ann")
    assert [job.is_wanted_by("bob") for job in queue.active()] == [False, True, True, True]
    assert [job.is_wanted_by("ann") for job in queue.active()] == [True, False, False, False]
    queue.cancel(shared.id)
    queue.cancel_sweep("sweep")
    assert [job.task.config.seed for job in queue.active()] == [0]


def test_visitors_have_limits_and_the_host_has_not(queue, monkeypatch):
    monkeypatch.setattr(jobs, "VISITOR_MAX_RUNS", 2)
    submit_sweep(queue, seeds(0, 1), "sweep", "ann")
    with pytest.raises(InputError, match="each visitor may queue 2 runs"):
        submit(queue, tiny(2), "ann")
    submit(queue, tiny(2), "bob")
    with pytest.raises(InputError, match="a run may take about 3 min"):
        submit(queue, tiny(steps=500_000), "bob")
    queue.cancel(submit(queue, tiny(steps=500_000)).id)
    assert len(queue.active()) == 3


def test_a_restart_offers_what_was_neither_finished_nor_cancelled(queue, gate, store, cache):
    first, cancelled, *waiting = submit_sweep(queue, seeds(0, 1, 2, 3), "sweep")
    queue.cancel(cancelled.id)
    assert gate.reached.wait(PATIENCE)
    queue.close(0)
    finish(queue, gate)
    runner.train(waiting[0].task.config)
    (cache / "queue" / "cut.json").write_text('{"method": "e')

    restarted = JobQueue(store, PoolInThisProcess())
    assert set(restarted.interrupted()) == {first.id, waiting[1].id}
    restarted.resume()
    assert restarted.wait_until_idle(PATIENCE)
    restarted.close(PATIENCE)
    assert sorted(run.config.seed for run in store.runs()) == [0, 2, 3]
    assert JobQueue(store, PoolInThisProcess()).interrupted() == {}


def test_discarded_jobs_are_not_offered_again(queue, store):
    submit(queue, tiny())
    restarted = JobQueue(store, PoolInThisProcess())
    assert len(restarted.interrupted()) == 1
    restarted.forget_interrupted()
    assert restarted.interrupted() == JobQueue(store, PoolInThisProcess()).interrupted() == {}
