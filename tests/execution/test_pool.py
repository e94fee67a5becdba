"""The queue with real worker processes."""

import os
import signal
import time
from functools import partial

import psutil
import pytest

from irm_core import InputError, RunConfig, Store, load_plugin, register
from irm_core.common import IrmLabError
from irm_core.execution import pool, workers
from irm_core.execution.jobs import JobQueue
from irm_core.execution.pool import Pool
from irm_core.execution.tasks import ComputeTask
from irm_core.methods.erm import Erm
from irm_core.progress import Progress
from tests.commands import irm_lab
from tests.queueing import submit

PATIENCE = 120
TINY = {"method": "irmv1", "hidden": 4, "steps": 8}


def note_process(path, device, observer):
    path.write_text(str(os.getpid()), encoding="utf-8")


def report_for_ever(device, observer):
    while True:
        observer(Progress("Waiting"))
        time.sleep(0.01)


def refuse(device, observer):
    raise InputError("No images here.")


def die(device, observer):
    os.kill(os.getpid(), signal.SIGTERM)


def use_gpu(fault, device, observer):
    """From here on, this process seems to have a CUDA context."""
    import torch

    def synchronize():
        if fault == "fatal":
            raise RuntimeError("CUDA error: device-side assert triggered")

    def empty_cache():
        torch.cuda.memory_reserved = lambda: 1

    torch.cuda.memory_reserved = lambda: 1_000
    torch.cuda.synchronize, torch.cuda.empty_cache = synchronize, empty_cache
    if fault:
        raise RuntimeError(fault)


def process_and_memory(device, observer):
    import torch

    return os.getpid(), torch.cuda.memory_reserved()


class Call(ComputeTask):
    def __init__(self, name, work):
        self.id, self.title, self.work = name, name, work

    def modelled_seconds(self):
        return 1.0

    def kept(self):
        return None

    def compute(self, device, observer):
        return self.work(device, observer)


def call(queue, name, work):
    return queue.submit([Call(name, work)])[0]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def queue(store):
    queue = JobQueue(store, Pool("cpu", cores=3))
    yield queue
    queue.close(PATIENCE)


def test_jobs_run_side_by_side_in_processes_that_fail_alone(queue, store, tmp_path, monkeypatch):
    endless = call(queue, "endless", report_for_ever)
    wait_for(lambda: endless.progress == Progress("Waiting"))
    killed = call(queue, "killed", die)
    wait_for(lambda: killed.ending)
    assert (killed.state, killed.ending.cause) == ("failed", workers.KILLED)
    assert endless.state == "running"

    queue.cancel("endless")
    wait_for(lambda: endless.state == "cancelled")
    refused = call(queue, "refused", refuse)
    assert queue.wait_until_idle(PATIENCE)
    assert (refused.state, refused.ending.cause) == ("failed", "No images here.")

    trained = submit(queue, RunConfig(**TINY))
    assert queue.wait_until_idle(PATIENCE)
    assert trained.progress.share == 1
    assert store.get(trained.id).score == trained.ending.result.score

    noted = call(queue, "noted", partial(note_process, tmp_path / "pid"))
    assert queue.wait_until_idle(PATIENCE)
    worker = psutil.Process(int((tmp_path / "pid").read_text("utf-8")))
    assert (noted.state, worker.ppid()) == ("finished", os.getpid())

    # The same run by the command, in a store of its own.
    monkeypatch.setenv("IRM_LAB_CACHE", str(tmp_path / "other"))
    flags = [word for name, value in TINY.items() for word in (f"--{name}", value)]
    commanded = Store().get(irm_lab("train", *flags, "--device", "cpu", "--json").json["id"])
    assert commanded.machine["threads"] == trained.ending.result.machine["threads"]
    assert (commanded.id, commanded.history()) == (trained.id, trained.ending.result.history())

    @register
    class Unsaved(Erm):
        name = "unsaved"

    (file := tmp_path / "mine.py").write_text(
        "from irm_core.methods.erm import Erm\nclass Mine(Erm):\n    name = 'mine'\n",
        encoding="utf-8",
    )
    load_plugin(file)
    for name in ("unsaved", "mine"):
        job = submit(queue, RunConfig(**TINY | {"method": name}))
        assert queue.wait_until_idle(PATIENCE)
        assert (job.state, job.ending.result.id) == ("finished", job.id)

    queue.close(PATIENCE)
    assert not worker.is_running()


def test_a_worker_gives_its_gpu_back_and_is_replaced_after_a_fatal_error():
    machine = Pool("cpu")
    (worker,) = machine.workers
    try:
        first, _ = worker.call(process_and_memory)
        machine.shrink()
        assert worker.attempt(Call("a", partial(use_gpu, "harmless"))).status == "failed"
        assert worker.call(process_and_memory) == (first, 1)

        assert "fatal" in worker.attempt(Call("b", partial(use_gpu, "fatal"))).cause
        assert not psutil.pid_exists(first)
        second, _ = worker.call(process_and_memory)

        worker.call(partial(use_gpu, None))
        machine.shrink()
        assert not psutil.pid_exists(second)
    finally:
        machine.close()
    with pytest.raises(IrmLabError, match="was stopped"):
        worker.call(process_and_memory)


@pytest.mark.parametrize(
    ("cores", "gpus", "jobs", "threads"),
    [
        (1, 0, 5, [1]),
        (2, 0, 5, [1]),
        (4, 0, 5, [1, 1, 1]),
        (9, 0, 1, [4]),
        (9, 0, 20, [1] * 8),
        (9, 2, 5, [1, 1]),
        (2, 3, 5, [1, 1, 1]),
    ],
)
def test_a_core_is_left_for_the_pages_and_each_gpu_has_a_worker(
    cores, gpus, jobs, threads, monkeypatch
):
    monkeypatch.setattr(workers.Worker, "call", lambda worker, work: None)
    monkeypatch.setattr(pool.devices, "usable_gpus", lambda: ("cuda:0",) * gpus)
    machine, taken = pool.Pool(cores=cores), []
    machine.warm_up()
    while machine.has_room and len(taken) < jobs:
        taken.append(machine.take(jobs - len(taken)))
    assert [worker.threads for worker in taken] == threads
    assert len({worker.slot for worker in taken}) == len(taken)
