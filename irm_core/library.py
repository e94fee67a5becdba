"""The user's runs and the shipped ones, seen as one collection."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from pathlib import Path

from irm_core.comparison import SeedGroup, group_by_seed
from irm_core.run import Run
from irm_core.store import Store


class Listing:
    """Every run at one moment: the user's, newest first, and then the shipped ones."""

    def __init__(self, own: list[Run], shipped: list[Run], version: Hashable) -> None:
        self.own, self.version = own, version
        retrained = {run.id for run in own}
        self.runs = own + [run for run in shipped if run.id not in retrained]

    @cached_property
    def groups(self) -> dict[str, SeedGroup]:
        return {group.key: group for group in group_by_seed(self.runs)}


class Library:
    def __init__(self, store: Store, shipped: Store) -> None:
        self.store, self.shipped = store, shipped
        self._listing: Listing | None = None

    def get(self, run_id: str) -> Run | None:
        """The user's copy, if there is one: it has weights, which most shipped runs lack."""
        return self.store.get(run_id) or self.shipped.get(run_id)

    def found(self, run_ids: Iterable[str]) -> list[Run]:
        return [run for run_id in run_ids if (run := self.get(run_id))]

    def version(self) -> Hashable:
        """Changes when any process adds or removes a run, and is cheap enough to poll."""
        # A folder that is still being copied in reads as damaged, and changes again when complete.
        return tuple(_changed(self.store.folder / name) for name in ("", *self.store.damaged))

    def listing(self) -> Listing:
        version = self.version()
        if self._listing is None or self._listing.version != version:
            self._listing = Listing(self.store.runs(), self.shipped.runs(), version)
        return self._listing


def _changed(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_nlink
