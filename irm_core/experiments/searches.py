"""Running several searches: here, in worker processes or on SLURM. A search's trials go in turn."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from irm_core.common import IrmLabError, describe
from irm_core.execution.slurm import SlurmOptions, on_slurm
from irm_core.execution.workers import Worker, in_workers, turn_here
from irm_core.experiments.tuning import Study
from irm_core.progress import Observer, Progress, ignore

Ended = tuple[Study, str]
"""A search, and why it failed if it did."""

logger = logging.getLogger(__name__)


def run_searches(
    studies: Sequence[Study],
    *,
    device: str = "auto",
    workers: int = 1,
    cluster: SlurmOptions | None = None,
    observer: Observer = ignore,
) -> Iterator[Ended]:
    """Yield each as it ends. One that fails does not stop the others."""
    for study in studies:
        study.saved.check_writable()
    if cluster and studies:
        yield from _on_slurm({study.name: study for study in studies}, cluster, device)
    elif workers > 1:
        tasks = [partial(_in_worker, study, observer) for study in studies]
        yield from in_workers(tasks, workers, device)
    else:
        for study in studies:
            yield _attempt(study, partial(_run, study, device, observer))


def _attempt(study: Study, work: Callable[[], object]) -> Ended:
    try:
        work()
    except Exception as error:
        logger.debug("The search %s failed", study.name, exc_info=True)
        return study, describe(error)
    return study, ""


def _run(study: Study, device: str, observer: Observer) -> None:
    stage = f"Tuning {study.config.method}"
    study.run(device, lambda best: observer(Progress(stage, best.trials, study.trials, 0.0)))


def _run_if_known(study: Study, device: str, observer: Observer = ignore) -> bool:
    """False if this process lacks the code or the data that the search was planned with."""
    try:
        same = Study(study.config, study.trials, study.seeds, study.goal, study.ranges)
    except IrmLabError:
        return False
    if same.name == study.name:
        _run(study, device, observer)
    return same.name == study.name


def _in_worker(study: Study, observer: Observer, worker: Worker) -> Ended:
    def work() -> None:
        # Code that a script has registered exists only here.
        if not worker.call(partial(_run_if_known, study), observer):
            with turn_here():
                _run(study, worker.device, observer)

    return _attempt(study, work)


def _on_slurm(studies: dict[str, Study], cluster: SlurmOptions, device: str) -> Iterator[Ended]:
    def finished(name: str) -> Study | None:
        return None if studies[name].remaining else studies[name]

    tasks = {name: partial(_on_node, study, device) for name, study in studies.items()}
    cache = next(iter(studies.values())).saved.folder.parent.parent
    for name, _, cause in on_slurm(tasks, finished, cache, cluster):
        yield studies[name], cause


def _on_node(study: Study, device: str) -> None:
    if not _run_if_known(study, device):
        raise IrmLabError("Its method or its data changed after it was submitted.")
