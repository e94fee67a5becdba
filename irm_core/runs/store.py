"""Runs on disk: a folder for each, written under a temporary name and then renamed."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Sequence
from pathlib import Path

from irm_core.common import InputError, IrmLabError, checks
from irm_core.common.files import UNREADABLE, drafted, rename
from irm_core.common.paths import ASSETS, home_folder
from irm_core.runs.run import (
    HISTORY_FILE,
    NAME_FILE,
    ROWS_FILE,
    SUMMARY_FILE,
    WEIGHTS_FILE,
    Marks,
    Run,
)
from irm_core.runs.summary_file import parse, run_from, summary_of
from irm_core.scores.checkpoint import Checkpoint

MAX_NAME_LENGTH = 80
SHIPPED_FOLDER = ASSETS / "runs"


class Store:
    """The runs in one folder. Several processes may use it at once."""

    def __init__(self, folder: Path | str | None = None, *, shipped: bool = False) -> None:
        self.folder = Path(folder) if folder else home_folder() / "runs"
        self.shipped = shipped
        self.damaged: dict[str, str] = {}
        """What the last listing skipped: folder name to reason."""
        self._parsed: dict[str, tuple[tuple[int, int], Run]] = {}

    @classmethod
    def of_shipped_runs(cls) -> Store:
        return cls(SHIPPED_FOLDER, shipped=True)

    def get(self, run_id: str) -> Run | None:
        """The run, or None if it is absent or damaged."""
        if not run_id.isalnum():
            return None
        try:
            run = self._read(run_id)
        except UNREADABLE:
            return None
        return run if run.id == run_id else None

    def reusable(self, run_id: str) -> Run | None:
        """The run, if it need not be trained again: none of its files is lost or damaged."""
        run = self.get(run_id)
        return run if run and run.is_whole else None

    def runs(self) -> list[Run]:
        """Every readable run, newest first."""
        found: dict[str, Run] = {}
        damaged = {}
        for name in self._folder_names():
            try:
                run = self._read(name)
            except UNREADABLE as error:
                damaged[name] = _reason(error)
            else:
                # A run copied in under another folder name must not count as a second seed.
                if name == run.id or run.id not in found:
                    found[run.id] = run
        self.damaged = damaged
        return sorted(found.values(), key=lambda run: (run.created, run.id), reverse=True)

    def check_writable(self) -> None:
        """Fail now, and not after the training."""
        try:
            self._new_draft().rmdir()
        except OSError as error:
            raise InputError(self._cannot_write(error)) from error

    def save(
        self,
        run: Run,
        history: Sequence[Checkpoint],
        weights: bytes | None,
        marks: Marks | None = None,
    ) -> Run:
        """Store the run. If another process got there first, its copy stays."""
        files = {HISTORY_FILE: _encode([checkpoint.to_dict() for checkpoint in history])}
        files |= {WEIGHTS_FILE: weights} if weights else {}
        digests = {name: hashlib.sha256(contents).hexdigest() for name, contents in files.items()}
        run = dataclasses.replace(run, digests=digests)
        # With no digest: they are checked against the counts, and can be made again.
        files |= {ROWS_FILE: _encode(marks)} if marks else {}
        files[SUMMARY_FILE] = _encode(summary_of(run), indent=1)
        draft = None
        try:
            draft = self._new_draft()
            for name, contents in files.items():
                _write_durably(draft / name, contents)
            self._publish(draft, run.id)
        except OSError as error:
            raise IrmLabError(self._cannot_write(error)) from error
        finally:
            if draft:
                shutil.rmtree(draft, ignore_errors=True)
        # The copy that stays may be another process's, whose files have other digests.
        kept = self.get(run.id) or run
        return dataclasses.replace(run, folder=self.folder / run.id, digests=kept.digests)

    def rename(self, run_ids: Collection[str], name: str) -> None:
        """Give the runs a name; an empty one removes it. Their ids and results stay."""
        name = " ".join(name.split())
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(f"A name has at most {MAX_NAME_LENGTH} characters; got {len(name):,}.")
        for folder in self.folders_of(run_ids):
            with drafted(folder / NAME_FILE) as draft:
                draft.write_bytes(name.encode(errors="replace"))

    def delete(self, run_ids: Collection[str]) -> None:
        """Remove the runs for good. Each leaves the listing at once, never by halves."""
        for folder in self.folders_of(run_ids):
            aside = self.folder / f".deleted-{uuid.uuid4().hex}"
            try:
                rename(folder, aside)
                if aside.is_symlink():
                    aside.unlink()
                else:
                    shutil.rmtree(aside)
            except OSError as error:
                raise IrmLabError(f"Cannot delete {folder}: {error.strerror}.") from error

    def folders_of(self, run_ids: Collection[str]) -> list[Path]:
        """Copies under other folder names included. One unknown id refuses them all."""
        if self.shipped:
            raise InputError("Shipped runs cannot be changed.")
        wanted, found = set(run_ids), {}
        for name in self._folder_names():
            with contextlib.suppress(*UNREADABLE):
                if (run_id := self._read(name).id) in wanted:
                    found[self.folder / name] = run_id
        if unknown := wanted - set(found.values()):
            raise InputError(f"No stored run has the id {checks.shown(min(unknown))}.")
        return list(found)

    def _new_draft(self) -> Path:
        draft = self.folder / f".draft-{uuid.uuid4().hex}"
        draft.mkdir(parents=True)
        return draft

    def _publish(self, draft: Path, run_id: str) -> None:
        target = self.folder / run_id
        if target.exists() and not self.reusable(run_id):
            if (earlier := self.get(run_id)) and earlier.name:
                _write_durably(draft / NAME_FILE, earlier.name.encode())
            # Set aside, not deleted: it may be repairable, or from a newer version.
            rename(target, self.folder / f".replaced-{run_id}-{uuid.uuid4().hex[:8]}")
        try:
            rename(draft, target)
        except OSError:
            if not self.get(run_id):
                raise

    def _cannot_write(self, error: OSError) -> str:
        return (
            f"Cannot store runs in {self.folder}: {error.strerror}. "
            "Set IRM_LAB_CACHE to a writable folder with free space."
        )

    def _folder_names(self) -> list[str]:
        try:
            with os.scandir(self.folder) as entries:
                return [e.name for e in entries if e.is_dir() and not e.name.startswith(".")]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise IrmLabError(f"Cannot list runs in {self.folder}: {error.strerror}.") from error

    def _read(self, name: str) -> Run:
        # Pages list thousands of runs on every redraw: skip pathlib, and parse each file once.
        path = f"{self.folder}/{name}/{SUMMARY_FILE}"
        status = os.stat(path)  # noqa: PTH116
        stamp = (status.st_mtime_ns, status.st_size)
        known = self._parsed.get(name)
        if known and known[0] == stamp:
            return known[1]
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            run = run_from(parse(file.read()), self.folder / name, self.shipped)
        self._parsed[name] = (stamp, run)
        return run


def stored_run(run_id: str) -> Run:
    """The user's, or else a shipped one."""
    if isinstance(run_id, str) and (
        run := Store().get(run_id) or Store.of_shipped_runs().get(run_id)
    ):
        return run
    raise InputError(f"No stored run has the id {checks.shown(run_id)}. irm-lab runs lists them.")


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return f"it has no {SUMMARY_FILE}"
    if isinstance(error, KeyError):
        return f"{SUMMARY_FILE} lacks {error}"
    if isinstance(error, json.JSONDecodeError):
        return f"{SUMMARY_FILE} is not valid JSON ({error})"
    return str(error).removesuffix(".")


def _encode(value: object, indent: int | None = None) -> bytes:
    return json.dumps(value, indent=indent, allow_nan=False).encode() + b"\n"


def _write_durably(path: Path, contents: bytes) -> None:
    with path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
