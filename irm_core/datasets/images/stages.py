"""Progress through the slow stages of preparing data."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from irm_core.progress import Observer, Progress

T = TypeVar("T")

REPORT_SECONDS = 0.1


def reported(items: Sequence[T], stage: str, observer: Observer) -> Iterator[T]:
    """The items, with a report to the observer now and then. It may raise Cancelled."""
    started, due = time.perf_counter(), 0.0
    for done, item in enumerate(items):
        if (seconds := time.perf_counter() - started) >= due:
            observer(Progress(stage, done, len(items), seconds))
            due = seconds + REPORT_SECONDS
        yield item
