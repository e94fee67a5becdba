"""The inside of a worker process. It calls the functions that `workers.Worker` sends it.

Both sides write pickles to each other's pipes. Nobody else can reach those.
"""

import os
import pickle
import queue
import signal
import threading
import time
from typing import IO, Any

from irm_core.common import describe, gpus
from irm_core.common.text import clean_logged_warnings
from irm_core.progress import REPORT_SECONDS, Cancelled, Progress

CANCEL = "cancel"


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a plugin reads or prints must not pass through the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    clean_logged_warnings()
    calls = queue.SimpleQueue[bytes]()
    cancelled = threading.Event()
    threading.Thread(target=_listen, args=(requests, calls, cancelled), daemon=True).start()
    while True:
        call = calls.get()
        try:
            send(replies, ("result", pickle.loads(call)(observer=_Reporter(replies, cancelled))))
        except Exception as error:
            send(replies, ("error", describe(error)))
        send(replies, gpus.release())


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any], cancelled: threading.Event) -> None:
    """The pipe closes when the parent ends, even if it is killed."""
    try:
        while True:
            if (request := pickle.load(requests)) == CANCEL:
                cancelled.set()
            else:
                cancelled.clear()
                calls.put(request)
    finally:
        os._exit(0)


class _Reporter:
    """Passes on each new stage and checkpoint, and little in between."""

    def __init__(self, replies: IO[bytes], cancelled: threading.Event) -> None:
        self.replies, self.cancelled = replies, cancelled
        self.last, self.due = ("", 0), 0.0

    def __call__(self, progress: Progress) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        place = (progress.stage, len(progress.history))
        if place != self.last or time.monotonic() > self.due:
            self.last, self.due = place, time.monotonic() + REPORT_SECONDS
            send(self.replies, ("progress", progress))
