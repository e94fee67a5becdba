"""The queue's jobs on disk, so that those a stopped server left can be offered again."""

import contextlib
import json
from pathlib import Path

from irm_core.common import IrmLabError
from irm_core.config import RunConfig


class Journal:
    """A file for each unfinished job. It is only a convenience, so a failed write stops nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, job_id: str, config: RunConfig) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._path(job_id).write_text(json.dumps(config.to_dict()), encoding="utf-8")

    def remove(self, job_id: str) -> None:
        with contextlib.suppress(OSError):
            self._path(job_id).unlink()

    def read(self) -> dict[str, RunConfig]:
        """By job id, oldest first. A file that is cut short, or lacks its plugin, is left out."""
        found = {}
        for path in self.folder.glob("*.json"):
            with contextlib.suppress(OSError, ValueError, TypeError, IrmLabError):
                config = RunConfig(**json.loads(path.read_bytes()))
                # Jobs that were queued together can share a time.
                found[path.stat().st_mtime_ns, config.seed, path.stem] = config
        return {job_id: config for (_, _, job_id), config in sorted(found.items())}

    def _path(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.json"
