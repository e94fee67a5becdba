"""Files that datasets derive from users' data. All of them can be deleted and made again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from irm_core.common import IrmLabError
from irm_core.common.files import drafted
from irm_core.common.paths import cache_folder


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def prepared_folder() -> Path:
    return cache_folder() / "prepared"


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """A JSON value that is slow to compute. Its name must change whenever it would."""
    path = prepared_folder() / f"{name}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = compute()
    with suppress(IrmLabError), drafted(path) as draft:
        draft.write_text(json.dumps(value), encoding="utf-8")
    return value
