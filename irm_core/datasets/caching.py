"""Files that are derived from users' data and runs. All of them can be deleted and made again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from irm_core.common import IrmLabError
from irm_core.common.files import UNREADABLE, drafted
from irm_core.common.paths import cache_folder

T = TypeVar("T")

is_read_only: Callable[[], bool] = lambda: False  # noqa: E731
"""The dashboard puts its own answer here. While that is true, nothing derived is written."""
_unwritten: dict[Path, str] = {}


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def prepared_folder() -> Path:
    return cache_folder() / "prepared"


def write(path: Path, contents: bytes) -> None:
    if not is_read_only():
        with drafted(path) as draft:
            draft.write_bytes(contents)


def recalled(name: str, parse: Callable[[Any], T]) -> T | None:
    """What `keep` wrote under this name. None if it is absent, or too damaged for `parse`."""
    path = prepared_folder() / f"{name}.json"
    with suppress(*UNREADABLE):
        return parse(json.loads(_unwritten.get(path) or path.read_bytes()))
    return None


def keep(name: str, value: object, *, needed: bool = False) -> None:
    """Unless it is `needed` there, a cache that cannot be written only costs time."""
    path = prepared_folder() / f"{name}.json"
    if is_read_only():
        _unwritten[path] = json.dumps(value)
        return
    try:
        write(path, json.dumps(value).encode())
    except IrmLabError:
        if needed:
            raise


def remembered(name: str, compute: Callable[[], list[Any]]) -> list[Any]:
    """A list that is slow to compute. Its name must change whenever it would."""
    if (value := recalled(name, list)) is None:
        keep(name, value := compute())
    return value
