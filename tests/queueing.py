"""Putting runs into a queue, as the pages do."""

from irm_core.execution.jobs import HOST
from irm_core.execution.tasks import TrainingTask
from irm_core.runs.run import run_id


def submit_sweep(queue, configs, name, who=HOST):
    return queue.submit(TrainingTask.of_each(configs, queue.store), name, who)


def submit(queue, config, who=HOST):
    return submit_sweep(queue, {run_id(config): config.resolve()}, "", who)[0]
