"""What a run reports while it trains."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from irm_core.scores.checkpoint import Checkpoint

T = TypeVar("T")

REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    """How far one stage has come: "Training" in steps, or preparing data in images."""

    stage: str
    done: int = 0
    total: int = 0
    seconds: float = 0.0
    history: tuple[Checkpoint, ...] = ()
    penalty_starts: int | None = None

    @property
    def share(self) -> float:
        return self.done / self.total if self.total else 0.0

    @property
    def seconds_left(self) -> float | None:
        return self.seconds * (self.total - self.done) / self.done if self.done else None


class Cancelled(Exception):
    """Raised by an observer to stop the run that it is watching."""


Observer = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The observer for when nobody watches."""


def reported(items: Sequence[T], stage: str, observer: Observer) -> Iterator[T]:
    """The items, with a report to the observer now and then. It may raise Cancelled."""
    started, due = time.perf_counter(), 0.0
    for done, item in enumerate(items):
        if (seconds := time.perf_counter() - started) >= due:
            observer(Progress(stage, done, len(items), seconds))
            due = seconds + REPORT_SECONDS
        yield item
