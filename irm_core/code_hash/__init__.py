"""A hash of a user's class or function, so that any change to it gives new run ids."""

import hashlib
import logging
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from irm_core.code_hash.reach import Reach
from irm_core.code_hash.replica import replica

logger = logging.getLogger(__name__)


def source_hash(thing: Callable[..., Any]) -> str:
    """It covers the values that `thing` reaches now, so ask again for each id; do not keep it."""
    with _lock:
        if thing not in _watched:
            _watched[thing] = _Watch(thing)
        return _watched[thing].held or _watched[thing].current(thing)


def watch(owner: type[Any]) -> None:
    """From now on, the class's `revision` reads as its hash at that moment."""
    owner.revision = _LiveRevision()
    source_hash(owner)  # reads its file now, before anyone can edit it


class _LiveRevision:
    def __get__(self, instance: object, owner: type) -> str:
        return source_hash(owner)


@contextmanager
def training() -> Iterator[None]:
    """What a user's code changes while it loads data or trains, such as a log, is no edit."""
    with _lock:
        watches = {thing: w for thing, w in _watched.items() if not w.held}
        for thing, watched in watches.items():
            watched.held = watched.current(thing)
    try:
        yield
    finally:
        with _lock:
            for thing, watched in watches.items():
                watched.release(thing)


def settle(module: str) -> None:
    """Nothing else will change this module's code, so even what is opaque keeps one hash."""
    _settled.add(module)


class _Watch:
    def __init__(self, thing: Callable[..., Any]) -> None:
        self.held = ""
        self._unchanged: dict[str, str] = {}
        self._token, self._warned = uuid.uuid4().hex, False
        # Files are read once: an edit on disk does nothing to the code that is loaded.
        self._files, self._as_written = _files_of(thing) if isinstance(thing, type) else (b"", "")

    def current(self, thing: Callable[..., Any]) -> str:
        reach = Reach(thing)
        if not reach.opaque:
            return self._unchanged.get(reach.digest) or self._hash(reach)
        if not self._warned:
            self._warned = True
            logger.warning(
                "%s uses %s, which cannot be checked for changes. Its runs are never reused.",
                getattr(thing, "__name__", "Your code"),
                reach.opaque[0],
            )
        return self._hash(reach, self._token)

    def release(self, thing: Callable[..., Any]) -> None:
        if not (reach := Reach(thing)).opaque:
            self._unchanged[reach.digest] = self.held
        elif thing.__module__ in _settled:
            return
        self.held, self._token = "", uuid.uuid4().hex

    def _hash(self, reach: Reach, token: str = "") -> str:
        """A class that its file alone determines has the file's hash, as it always had."""
        by_file = reach.digest == self._as_written and not (reach.reads_outside or token)
        beyond = "" if by_file else reach.digest + token
        return hashlib.sha256(self._files + beyond.encode()).hexdigest()[:16]


def _files_of(owner: type) -> tuple[bytes, str]:
    """The revision or the file of each base, and the digest of the class as its file defines it."""
    parts, as_written = [], ""
    for base in owner.__mro__:
        module = sys.modules.get(base.__module__)
        file = getattr(module, "__file__", None)
        if base.__module__.startswith("irm_core."):
            parts.append(str(vars(base).get("revision")).encode())
        elif base.__module__ not in ("builtins", "abc") and file and Path(file).is_file():
            parts.append(Path(file).read_bytes())
            if base is owner and module:
                written = replica(parts[-1], module).get(owner.__qualname__)
                as_written = Reach(written).digest if written else ""
    return b"".join(parts), as_written


_settled: set[str] = set()
_lock = threading.RLock()
_watched: WeakKeyDictionary[Callable[..., Any], _Watch] = WeakKeyDictionary()
