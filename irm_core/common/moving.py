"""Moving a folder's entries so that each is whole in one of the two places, even after a kill."""

import errno
import filecmp
import logging
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

_COPY, _MOVED = ".moving", ".moved-"

logger = logging.getLogger(__name__)


def move_over(old: Path, new: Path, names: Iterable[str]) -> None:
    """Merge these folders of `old` into `new`. Nothing is replaced, and a failure loses nothing."""
    if not (present := [name for name in names if (old / name).is_dir()]):
        return
    logger.warning("Moving your runs and data from %s to %s, where no cleaner looks.", old, new)
    for name in present:
        try:
            new.mkdir(parents=True, exist_ok=True)
            with FileLock(new / ".moving.lock"):
                _merge(old / name, new / name)
        except OSError as error:
            logger.warning(
                "Could not move all of %s: %s. The rest stays there until the next start. To go on "
                "using it there, set IRM_LAB_CACHE=%s.",
                *(old / name, error, old),
            )


def _merge(source: Path, target: Path) -> None:
    if source.is_symlink():  # what it points at is where its owner wants it
        _move(source, target)
    elif source.is_dir():  # or another process was first
        target.mkdir(exist_ok=True)
        for entry in sorted(source.iterdir()):
            if entry.name.startswith(_MOVED):
                _remove(entry)
            else:
                _move(entry, target / entry.name)
        source.rmdir()


def _move(source: Path, target: Path) -> None:
    while target.is_symlink() or target.exists():
        if _are_same(source, target):
            return _discard(source)
        target = target.with_name(f"{target.stem}-from-cache{target.suffix}")
    if source.is_symlink():
        target.symlink_to(source.resolve(), source.is_dir())
        return source.unlink()
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _remove(copy := target.with_name(_COPY))
        if source.is_dir():
            shutil.copytree(source, copy, symlinks=True)
        else:
            shutil.copy2(source, copy)
        copy.rename(target)
        _discard(source)


def _are_same(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and first.resolve() == second.resolve()
    if not (first.is_dir() and second.is_dir()):
        return filecmp.cmp(first, second, shallow=False)
    names, others = ({entry.name for entry in own.iterdir()} for own in (first, second))
    return names == others and all(_are_same(first / name, second / name) for name in names)


def _discard(path: Path) -> None:
    """Under another name, so that a half-deleted entry is never taken for a different one."""
    _remove(path.rename(path.with_name(f"{_MOVED}{uuid.uuid4().hex}")))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
