"""How the dashboard's jobs share the machine."""

import contextlib
from importlib import import_module

from irm_core.common import IrmLabError, devices
from irm_core.execution.workers import Worker
from irm_core.progress import Observer

# The pages and the browser come first.
NICENESS = 5


class Pool:
    """A worker for each core but one, or for each GPU. The queue's lock guards it."""

    def __init__(self, device: str = "auto", cores: int | None = None) -> None:
        self.cores = max(1, (cores or devices.cores()) - 1)
        self.workers = [Worker(0, device, niceness=NICENESS)]
        self._busy: set[Worker] = set()
        self._on_gpus = False

    def warm_up(self) -> None:
        """Start the first worker, and count the GPUs. Both take seconds."""
        first = self.workers[0]
        with contextlib.suppress(IrmLabError):  # the first job will fail, and show why
            first.call(_import_training)
        shared = first.device in ("auto", "cuda")
        gpus = len(devices.usable_gpus()) if shared else int(first.device != "cpu")
        self._on_gpus = gpus > 0
        slots = range(1, gpus or self.cores)
        self.workers += [Worker(slot, first.device, niceness=NICENESS) for slot in slots]

    @property
    def has_room(self) -> bool:
        return len(self._busy) < len(self.workers) and (self._on_gpus or self._free_cores() > 0)

    def take(self, waiting: int) -> Worker:
        """For the first of this many jobs. They share half the free cores, so more can follow."""
        worker = next(worker for worker in self.workers if worker not in self._busy)
        half = (self._free_cores() + 1) // 2
        worker.threads = max(1, half // waiting)
        self._busy.add(worker)
        return worker

    def give_back(self, worker: Worker) -> None:
        self._busy.remove(worker)

    def shrink(self) -> None:
        """Each worker holds a few hundred megabytes, so only the first stays, and not on a GPU."""
        for worker in self.workers:
            if worker not in self._busy and (worker.slot or worker.holds_gpu):
                worker.stop()

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def _free_cores(self) -> int:
        return self.cores - sum(worker.threads for worker in self._busy)


def _import_training(device: str, observer: Observer) -> None:
    import_module("irm_core.training.loop")  # while nobody is waiting for it
