"""Writing a file whole or not at all, and telling when one has changed."""

import filecmp
import hashlib
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from irm_core.common.errors import IrmLabError

UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)
"""What reading a damaged file can raise."""

# Windows renames nothing that a reader or a virus scanner has open. Elsewhere a refusal is final.
PAUSES_FOR_OPEN_FILES = (0.01, 0.05, 0.2, 0.5, 1.0, 1.0) * (sys.platform == "win32")


def rename(source: Path, target: Path) -> None:
    """A file, over any that is there, or a folder, to a free name."""
    for pause in PAUSES_FOR_OPEN_FILES:
        with suppress(PermissionError):
            source.replace(target)
            return
        if target.is_file() and filecmp.cmp(source, target, shallow=False):
            source.unlink()  # a file that is mapped into memory may stay open for long
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which takes the target's name only if all goes well."""
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            rename(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise IrmLabError(f"Cannot write {target}: {error.strerror or error}.") from error


def mark(path: str | Path) -> str:
    """A file's size, and when it and its status last changed. The last cannot be set back.

    It is empty for a broken link, which is later named as unreadable.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would triple a scan's time)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hash(path: Path) -> str:
    """Its SHA-256. The file is read again only once its mark has changed."""
    return _remembered_sha256(path, mark(path))


@lru_cache(maxsize=4096)
def _remembered_sha256(path: Path, _mark: str) -> str:
    return sha256(path)
