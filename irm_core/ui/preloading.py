"""Importing numpy and pandas at a safe moment.

Plotly uses them as soon as they are in sys.modules, even while another thread is half-way through
importing them. So no module of the pages imports pandas at its top.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy  # noqa: F401

# A browser on the same machine needs the cores for this long.
SECONDS_TO_DRAW = 3

_undisturbed = threading.RLock()


@contextmanager
def pandas_whole_or_absent(*, is_needed: bool) -> Iterator[None]:
    """For drawing a page. A first page that can do without pandas does not wait for it."""
    with _undisturbed:
        if not is_needed and "pandas" not in sys.modules:
            later = threading.Timer(SECONDS_TO_DRAW, _import_pandas)
            later.daemon = True
            later.start()
            yield
            return
        _import_pandas()
    yield


def _import_pandas() -> None:
    with _undisturbed:
        import_module("pandas")
