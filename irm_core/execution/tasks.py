"""Work whose result is kept on disk: what workers, SLURM and the dashboard's queue are given."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from irm_core import methods
from irm_core.common import describe
from irm_core.common.paths import home_folder
from irm_core.config import RunConfig
from irm_core.progress import Cancelled, Observer
from irm_core.runs import Run, Store, estimate, run_id
from irm_core.training.runner import train

T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ending(Generic[T]):
    """How a task ended. Only a finished one has a result."""

    status: Literal["finished", "failed", "cancelled"]
    result: T | None = None
    cause: str = ""
    reused: bool = False

    @classmethod
    def failed(cls, error: Exception) -> "Ending[T]":
        return cls("failed", cause=describe(error))


class ComputeTask(ABC, Generic[T]):
    """It is pickled to reach another process, and so is its result."""

    id: str
    """Tasks with one id are done once."""
    title: str
    config: RunConfig
    """What it trains, searches or tests."""

    @abstractmethod
    def modelled_seconds(self) -> float: ...

    @abstractmethod
    def kept(self) -> T | None:
        """The result, if the work need not be done again. Reading it needs no torch."""

    @abstractmethod
    def compute(self, device: str, observer: Observer) -> T:
        """Do the work, and keep the result."""

    def current_id(self) -> str:
        """It differs, or raises, where the code or the data is not what it was planned with."""
        return self.id

    def check_writable(self) -> None:
        """Fail now, and not after the work."""

    @property
    def cache(self) -> Path:
        """Its result is kept below here, so a cluster's nodes share this folder."""
        return home_folder()

    def attempt(self, device: str, observer: Observer) -> Ending[T]:
        """Like `compute`, but it raises nothing, so that other tasks can go on."""
        try:
            return Ending("finished", self.compute(device, observer))
        except Cancelled:
            return Ending("cancelled")
        except Exception as error:
            logger.debug("%s failed", self.title, exc_info=True)
            return Ending.failed(error)


class TrainingTask(ComputeTask[Run]):
    def __init__(self, key: str, config: RunConfig, store: Store) -> None:
        # Not the store itself, which would bring every run that it has read to each worker.
        self.id, self.config, self.folder = key, config, store.folder
        self.title = f"{methods.title_of(config.method)}, seed {config.seed}"

    @classmethod
    def of_each(cls, configs: Mapping[str, RunConfig], store: Store) -> list["TrainingTask"]:
        """For resolved configs by run id."""
        return [cls(key, config, store) for key, config in configs.items()]

    def modelled_seconds(self) -> float:
        return estimate.modelled_seconds(self.config)

    def kept(self) -> Run | None:
        return Store(self.folder).reusable(self.id)

    def compute(self, device: str, observer: Observer) -> Run:
        run = train(self.config, device=device, store=Store(self.folder), observer=observer)
        if run.status == "cancelled":
            raise Cancelled
        return run

    def current_id(self) -> str:
        return run_id(self.config)

    def check_writable(self) -> None:
        Store(self.folder).check_writable()

    @property
    def cache(self) -> Path:
        return self.folder.parent
