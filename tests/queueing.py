"""Putting runs into a queue, as the pages do."""

from irm_core.execution.jobs import HOST
from irm_core.execution.pool import Pool
from irm_core.execution.tasks import TrainingTask
from irm_core.execution.workers import Worker
from irm_core.runs.run import run_id


class _WorkerInThisProcess(Worker):
    def attempt(self, task, observer):
        return task.attempt(self.device, observer)


class PoolInThisProcess(Pool):
    """One job at a time, where a test's patches apply and torch is already imported."""

    def __init__(self, device="cpu"):
        super().__init__(device)
        self.workers = [_WorkerInThisProcess(device=device)]

    def warm_up(self):
        pass


def submit_sweep(queue, configs, name, who=HOST):
    return queue.submit(TrainingTask.of_each(configs, queue.store), name, who)


def submit(queue, config, who=HOST):
    return submit_sweep(queue, {run_id(config): config.resolve()}, "", who)[0]
