"""Training a sweep's runs in local processes."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path

from irm_core.common import devices
from irm_core.common.lazy import torch
from irm_core.config import RunConfig, plugins
from irm_core.runs import Run, Store, estimate
from irm_core.training.runner import attempt

MAX_WORKERS = 256


def train_in_workers(
    configs: Mapping[str, RunConfig], store: Store, workers: int, device: str = "auto"
) -> Iterator[Run]:
    """Yield each run as it ends. A worker that dies fails its own run and is replaced."""
    # The longest go first, so that no worker is left with one at the end.
    waiting = sorted(configs, key=lambda key: estimate.modelled_seconds(configs[key]))
    count = min(workers, len(waiting))
    context = multiprocessing.get_context("spawn")
    lifeline, held_open = context.Pipe(duplex=False)
    threads = max(1, devices.cores() // max(count, 1))
    running: dict[Future[Run], tuple[int, str]] = {}

    def new_worker() -> ProcessPoolExecutor:
        arguments = (lifeline, threads, plugins.loaded_files())
        return ProcessPoolExecutor(1, context, initializer=_start_worker, initargs=arguments)

    def hand_out(slot: int) -> None:
        if waiting:
            key = waiting.pop()
            future = pools[slot].submit(_train, configs[key], store.folder, device, slot)
            running[future] = (slot, key)

    pools = [new_worker() for _ in range(count)]
    try:
        for slot in range(count):
            hand_out(slot)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, key = running.pop(future)
                try:
                    run = future.result()
                except BrokenProcessPool:
                    pools[slot] = new_worker()
                    message = "Its worker process was killed, perhaps for lack of memory."
                    run = Run.failed(key, configs[key], message)
                hand_out(slot)
                yield run
    finally:
        held_open.close()
        for pool in pools:
            pool.shutdown()


def device_for(slot: int, requested: str, gpus: int) -> str:
    """Workers take the GPUs in turn."""
    return f"cuda:{slot % gpus}" if gpus and requested in ("auto", "cuda") else requested


def _start_worker(lifeline: Connection, threads: int, plugin_files: list[Path]) -> None:
    os.dup2(2, 1)  # what a plugin prints must not land in the sweep's JSON
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    torch.set_num_threads(threads)
    plugins.load_once(plugin_files)


def _exit_with_parent(lifeline: Connection) -> None:
    """The pipe closes when the sweep ends, even if it is killed."""
    multiprocessing.connection.wait([lifeline])
    os._exit(0)


def _train(config: RunConfig, folder: Path, device: str, slot: int) -> Run:
    device = device_for(slot, device, torch.cuda.device_count())
    return attempt(config, device=device, store=Store(folder))
