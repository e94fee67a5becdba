"""Files that datasets derive from users' data. All of them can be deleted and made again."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from irm_core.errors import IrmLabError
from irm_core.paths import cache_folder


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def prepared_folder() -> Path:
    return cache_folder() / "prepared"


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which takes the target's name only if all goes well."""
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise IrmLabError(f"Cannot write {target}: {error.strerror or error}.") from error


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """A JSON value that is slow to compute. Its name must change whenever it would."""
    path = prepared_folder() / f"{name}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = compute()
    with suppress(IrmLabError), drafted(path) as draft:
        draft.write_text(json.dumps(value))
    return value
