"""Photographs reach the network through a DataLoader."""

import multiprocessing
import os
import sys
import time
from contextlib import nullcontext
from itertools import islice

import psutil
import pytest
import torch

from irm_core import InputError, audit, stress, train
from irm_core.batches.batching import batches, index_stream
from irm_core.datasets.images import loading
from irm_core.datasets.images.inspection import FilePictures
from irm_core.execution.jobs import JobQueue
from irm_core.execution.pool import Pool
from irm_core.experiments.validating import attempt
from irm_core.progress import Cancelled
from irm_core.runs import run_id
from tests.commands import wait_for
from tests.datasets import made_up
from tests.datasets.made_up import CPU, config, images, load
from tests.queueing import submit

forks = pytest.mark.skipif(sys.platform != "linux", reason="other systems spawn, which is slow")


@pytest.fixture
def root(tmp_path):
    return made_up.tree(tmp_path / "set")


def drawn(environments, count):
    stream = batches(environments, 3, torch.Generator().manual_seed(0), weights=None, network=None)
    return list(islice(stream, count))


@pytest.mark.parametrize("augment", [pytest.param(False, marks=pytest.mark.slow), True])
def test_any_number_of_workers_gives_the_same_run(root, store, monkeypatch, augment):
    outcomes, children = set(), set(multiprocessing.active_children())
    for workers in (0, 1, 2):
        monkeypatch.setenv(loading.WORKERS_VARIABLE, str(workers))
        torch.manual_seed(workers)
        run = train(config(root=root, network="convnet", batch_size=3, steps=5, augment=augment))
        outcomes.add(((run.folder / "weights.safetensors").read_bytes(), run.avg_acc))
        store.delete([run.id])
    assert len(outcomes) == 1
    assert set(multiprocessing.active_children()) == children


@forks
def test_other_processes_decode_in_the_order_of_the_seed(root, monkeypatch):
    monkeypatch.setenv(loading.WORKERS_VARIABLE, "2")
    environments, source = load(root=root).train, torch.Generator().manual_seed(0)
    steps = zip(*(index_stream(own, 3, source) for own in environments), strict=True)
    expected = [
        [(own.inputs(rows), own.labels[rows]) for own, rows in zip(environments, step, strict=True)]
        for step in islice(steps, 6)
    ]
    read, parent = FilePictures.read, os.getpid()
    monkeypatch.setattr(FilePictures, "read", lambda *row: os.getpid() != parent and read(*row))
    for batch, parts in zip(drawn(environments, 6), expected, strict=True):
        assert batch.inputs.equal(torch.cat([inputs for inputs, _ in parts]))
        assert torch.cat(batch.labels).equal(torch.cat([labels for _, labels in parts]))


def test_nothing_comes_back_from_the_device(root):
    """Tensors on the meta device have no values, so reading one fails."""
    environments = load(root=root).train
    for environment in environments:
        environment.labels = environment.labels.to("meta")
    environments[0].stream._device = torch.device("meta")
    assert [batch.inputs.device.type for batch in drawn(environments, 4)] == ["meta"] * 4


def test_only_training_steps_are_augmented(root):
    plain, altered = load(root=root), load(root=root, augment=True)
    first, again, usual = (drawn(data.train, 1)[0] for data in (altered, altered, plain))
    assert first.inputs.equal(again.inputs) and not first.inputs.equal(usual.inputs)
    assert torch.cat(first.labels).equal(torch.cat(usual.labels))
    assert images(altered.test.domains["art"]).equal(images(plain.test.domains["art"]))


def test_an_image_that_goes_missing_is_named_without_a_traceback(root, monkeypatch):
    monkeypatch.setenv(loading.WORKERS_VARIABLE, "1")
    environments = load(root=root).train
    for path in root.glob("art/*/*"):
        path.unlink()
    with pytest.raises(InputError, match=r"^Cannot read the image .*art.*not a file\.$"):
        drawn(environments, 1)


@pytest.fixture
def started(monkeypatch):
    """Every loader's processes. The loaders are held, as a cycle or a traceback may hold them."""
    monkeypatch.setenv(loading.WORKERS_VARIABLE, "1")
    fetch, held, processes = loading.Loader.fetch, [], set()
    others = set(multiprocessing.active_children())

    def noted(loader, jobs):
        held.append(batches := fetch(loader, jobs))
        for batch in batches:
            held.append(loader)
            processes.update(set(multiprocessing.active_children()) - others)
            yield batch

    monkeypatch.setattr(loading.Loader, "fetch", noted)
    return processes


def have_ended(processes):
    return bool(processes) and not any(process.is_alive() for process in processes)


@forks
def test_loaders_end_with_a_run_its_stress_test_its_audit_and_a_trial(root, started):
    run = train(config(root=root))
    assert have_ended(started) and len(started) == 2  # one for the steps and one for every score
    stress(run, sample=10)
    assert have_ended(started)
    audit(run.load_model(), dataset=run.config)
    assert have_ended(started) and len(started) >= 3
    attempt(config(root=root, method="jtt", settings={"probe_steps": 1}), "worst-case", "cpu", 0)
    assert have_ended(started)


@forks
@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("network", ["mlp", "resnet18-frozen"])
def test_loaders_end_with_a_run_that_is_cut_short(root, weights, started, network, error):
    def cut_short(progress):
        if started and (network != "mlp" or progress.done):
            raise error

    with nullcontext() if error is Cancelled else pytest.raises(error):
        assert train(config(root=root, network=network), observer=cut_short).status == "cancelled"
    assert have_ended(started)


@forks
def test_loaders_end_with_an_audit_that_fails(root, started):
    with pytest.raises(InputError, match="must return logits"):
        audit(torch.nn.Flatten(), dataset=config(root=root))
    assert have_ended(started)


def _fetch_and_wait(connection):
    loader = loading.Loader(lambda _: torch.zeros(1_000_000).numpy(), 2, CPU)
    next(fetched := loader.fetch(range(99)))
    connection.send([child.pid for child in multiprocessing.active_children()])
    time.sleep(120)
    next(fetched)


@forks
def test_a_worker_process_can_have_loaders_and_they_end_when_it_is_killed():
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    (worker := context.Process(target=_fetch_and_wait, args=(theirs,))).start()
    assert ours.poll(120)
    loaders = list(map(psutil.Process, ours.recv()))
    worker.kill()
    worker.join()
    assert len(loaders) == 2

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, loaders)))


@forks
def test_the_dashboards_worker_decodes_in_processes_of_its_own(root, store, monkeypatch):
    asked = config(root=root, batch_size=3)
    monkeypatch.setenv(loading.WORKERS_VARIABLE, "2")
    queue = JobQueue(store, Pool("cpu"))
    try:
        submit(queue, asked)
        assert queue.wait_until_idle(300)
    finally:
        queue.close(60)
    assert store.get(run_id(asked)).status == "finished"


def test_workers_start_only_where_they_help_and_are_safe(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    monkeypatch.setattr(loading, "_start_method", lambda: "fork")
    assert [loading.worker_count(pictures, CPU) for pictures in (30, 5_000)] == [0, 4]
    monkeypatch.setattr(loading, "_start_method", lambda: "spawn")
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: None)
    for script, workers in (("home/mine.py", 0), ("bin/irm-lab", 4), ("irm_core/__main__.py", 4)):
        monkeypatch.setattr(sys.modules["__main__"], "__file__", script, raising=False)
        assert loading.worker_count(5_000, CPU) == workers
    monkeypatch.setenv(loading.WORKERS_VARIABLE, "many")
    with pytest.raises(InputError, match=loading.WORKERS_VARIABLE):
        loading.worker_count(5_000, CPU)
