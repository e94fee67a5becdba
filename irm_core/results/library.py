"""The user's runs and the shipped ones, seen as one collection."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from irm_core.common import IrmLabError
from irm_core.config import DATA_FIELDS, RunConfig
from irm_core.results.groups import SeedGroup, group_by_seed
from irm_core.results.naming import TASK_FIELDS
from irm_core.runs import Store
from irm_core.runs.run import SUMMARY_FILE, Run, current_revisions, group_key
from irm_core.runs.trash import Trash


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
    def __init__(
        self, store: Store, shipped: Store, shows: Callable[[RunConfig], bool] = lambda config: True
    ) -> None:
        """`shows` tells which of the user's runs belong to it."""
        self.store, self.shipped, self._shows = store, shipped, shows
        self.trash = Trash(store)
        self._listing: Listing | None = None

    def get(self, run_id: str) -> Run | None:
        """The user's copy, if there is one: it has weights, which most shipped runs lack."""
        own = self.store.get(run_id)
        return own if own and self._shows(own.config) else self.shipped.get(run_id)

    def found(self, run_ids: Iterable[str]) -> list[Run]:
        return [run for run_id in run_ids if (run := self.get(run_id))]

    def groups_of(self, asked: Mapping[str, RunConfig], *, fixed: bool = False) -> list[SeedGroup]:
        """Those of the runs that have been trained, in the order of their ids.

        With `fixed`, a shipped run stands even if the user has trained it too.
        """
        runs = []
        for key, own in asked.items():
            if run := (fixed and self.shipped.get(key)) or self.get(key):
                # Two presets can give one run, which then goes by the one that is asked for.
                runs.append(run if run.config.preset == own.preset else replace(run, config=own))
        return group_by_seed(runs)

    def exactly(self, runs: Iterable[Run]) -> list[SeedGroup]:
        """These runs as groups, under keys that bring back no other seed."""
        groups, known = [], self.listing().groups
        for group in group_by_seed(runs):
            is_whole = len(group.runs) == len(known.get(group.key, group).runs)
            seeds = "".join(f".{run.config.seed}" for run in group.runs if not is_whole)
            groups.append(SeedGroup(group.key + seeds, group.runs))
        return groups

    def group(self, key: str) -> SeedGroup | None:
        whole, *seeds = key.split(".")
        if not (found := self.listing().groups.get(whole)) or not seeds:
            return found
        runs = tuple(run for run in found.runs if str(run.config.seed) in seeds)
        return SeedGroup(key, runs) if runs else None

    def baseline(self, config: RunConfig) -> SeedGroup | None:
        """Every seed of plain ERM on the same task, trained by today's code on today's data."""
        try:
            erm = baseline_config(config)
            return self.listing().groups.get(group_key(erm, current_revisions(erm)))
        except IrmLabError:  # its data is gone
            return None

    def baseline_beside(self, config: RunConfig) -> SeedGroup | None:
        """The same, for a run of any other method."""
        return self.baseline(config) if config.method != "erm" else None

    def baseline_with_weights(self, run: Run) -> Run | None:
        """A run of that ERM to test beside this one: of the same seed, if it has weights."""
        group = self.baseline(run.config)
        if not group or group.key == run.group_key:
            return None
        usable = [erm for erm in group.runs if erm.score and erm.has_weights]
        return min(usable, key=lambda erm: erm.config.seed != run.config.seed, default=None)

    def version(self) -> Hashable:
        """Changes when any process adds or removes a run, and is cheap enough to poll."""
        # A run that is still being copied in reads as damaged, and changes again when complete.
        folder = self.store.folder
        unfinished = [folder / name / SUMMARY_FILE for name in self.store.damaged]
        return tuple(map(_changed, [folder, *unfinished]))

    def listing(self) -> Listing:
        version = self.version()
        if self._listing is None or self._listing.version != version:
            own = [run for run in self.store.runs() if self._shows(run.config)]
            self._listing = Listing(own, self.shipped.runs(), version)
        return self._listing


def baseline_config(config: RunConfig) -> RunConfig:
    names = (*TASK_FIELDS, *DATA_FIELDS, "network", "backbone", "augment", "preset")
    kept = {name: getattr(config, name) for name in names}
    return RunConfig(**kept, method="erm").resolve()


def _changed(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_nlink, status.st_size
