"""Frozen features, computed once for each picture or text.

They are filed under its contents, so a changed image costs one image's work, and a moved or copied
dataset none. They are written in parts, so stopping half-way loses little.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import filelock
import safetensors.torch
import torch
from torch import Tensor

from irm_core.common import IrmLabError
from irm_core.datasets import caching
from irm_core.progress import Observer, Progress

PART_ROWS = 512


class FeatureTable:
    """The features that are wanted, on the CPU, filled from the parts in a folder."""

    def __init__(self, rows: Mapping[str, int], folder: Path) -> None:
        self.folder, self.missing = folder, dict(rows)
        self._places = {key: place for place, key in enumerate(rows)}
        self._features = torch.empty(len(rows), 0)
        self._parts_read: set[Path] = set()
        self._unsaved_keys: list[str] = []
        self._unsaved: list[Tensor] = []
        self.read_new_parts()

    def of(self, keys: Sequence[str]) -> Tensor:
        return self._features[[self._places[key] for key in keys]]

    def read_new_parts(self) -> None:
        for path in sorted(set(self.folder.glob("part-*.safetensors")) - self._parts_read):
            self._parts_read.add(path)
            # What a damaged part held is computed again.
            with (
                suppress(safetensors.SafetensorError, OSError, ValueError),
                safetensors.safe_open(path, "pt") as part,
            ):
                keys = json.loads(part.metadata()["keys"])
                if not self.missing.keys().isdisjoint(keys):
                    self._take(keys, part.get_tensor("features"))

    def add(self, keys: Sequence[str], features: Tensor) -> None:
        """They stay on their device until they fill a part, or are the last."""
        self._unsaved_keys += keys
        self._unsaved.append(features)
        if len(self._unsaved_keys) >= min(PART_ROWS, len(self.missing)):
            self.save()

    def save(self) -> None:
        if self._unsaved:
            keys, features = self._unsaved_keys, torch.cat(self._unsaved).float().cpu()
            self._unsaved_keys, self._unsaved = [], []
            part = safetensors.torch.save({"features": features}, {"keys": json.dumps(keys)})
            caching.write(self.folder / f"part-{uuid.uuid4().hex}.safetensors", part)
            self._take(keys, features)

    def _take(self, keys: Sequence[str], features: Tensor) -> None:
        if not self._features.shape[1]:
            self._features = torch.empty(len(self._places), features.shape[1])
        wanted = [index for index, key in enumerate(keys) if key in self.missing]
        self._features[[self._places[keys[index]] for index in wanted]] = features[wanted]
        for index in wanted:
            del self.missing[keys[index]]


def cached_features(
    name: str, rows: Mapping[str, int], compute: Callable[[FeatureTable], None], observer: Observer
) -> FeatureTable:
    """`rows` holds the caller's number for each key, and `compute` adds those that are missing."""
    table = FeatureTable(rows, caching.prepared_folder() / f"features-{name}")
    if table.missing:
        with nullcontext() if caching.is_read_only() else _turn_at(table.folder, observer):
            table.read_new_parts()
            if table.missing:
                try:
                    compute(table)
                finally:  # any click on a page stops its work
                    table.save()
    return table


@contextmanager
def _turn_at(folder: Path, observer: Observer) -> Iterator[None]:
    """Workers of one sweep want the same features: one computes them, and the others wait."""
    lock = filelock.FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except filelock.Timeout:
            observer(Progress("Waiting for another run's features"))
        except OSError as error:
            raise IrmLabError(f"Cannot write in {folder.parent}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
