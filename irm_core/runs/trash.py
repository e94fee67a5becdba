"""Deleted runs, kept whole in a folder beside the store until they are restored or removed."""

import shutil
from collections.abc import Collection

from irm_core.common import IrmLabError
from irm_core.runs.run import Run
from irm_core.runs.store import Store


class Trash:
    def __init__(self, store: Store) -> None:
        self.store, self._kept = store, Store(store.folder.with_name("deleted"))

    def runs(self) -> list[Run]:
        return self._kept.runs()

    def put(self, run_ids: Collection[str]) -> None:
        """An earlier deleted copy of the same run gives way."""
        self.store.folders_of(run_ids)  # one unknown id refuses them all
        self._kept.delete({run.id for run in self.runs()}.intersection(run_ids))
        _move(run_ids, self.store, self._kept)

    def restore(self, run_ids: Collection[str]) -> None:
        """A run that was trained again meanwhile stays as it is, and gets its name back."""
        names = {run.id: run.name for run in self.runs() if run.id in run_ids}
        again = [run for run in self.store.runs() if run.id in names]
        for run in again:
            self.store.rename([run.id], run.name or names[run.id])
            self._kept.delete([run.id])
        _move(names.keys() - {run.id for run in again}, self._kept, self.store)

    def remove(self, run_ids: Collection[str]) -> None:
        """For good."""
        self._kept.delete(run_ids)


def _move(run_ids: Collection[str], source: Store, target: Store) -> None:
    for folder in source.folders_of(run_ids):
        place = target.folder / folder.name
        if place.exists():
            raise IrmLabError(f"Cannot move run {folder.name}: {place} is in the way.")
        try:
            target.folder.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, place)
        except OSError as error:
            raise IrmLabError(f"Cannot move {folder} to {place}: {error}.") from error
