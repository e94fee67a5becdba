"""A whole comparison over sites as one task, so that a page can queue it with one button."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple

from irm_core.auditing.column_findings import Record, has_columns
from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.datasets.caching import keep, recalled
from irm_core.execution.backend import Backend
from irm_core.execution.tasks import ComputeTask
from irm_core.experiments.comparison import Entry
from irm_core.experiments.contest import Contest, working
from irm_core.experiments.site_comparison import SiteComparison
from irm_core.experiments.sites import SiteContest
from irm_core.progress import Observer, Progress
from irm_core.runs import Run, Store, estimate
from irm_core.runs.run import short_hash
from irm_core.scores.betas import DEFAULT_GRID


class Findings(NamedTuple):
    """What the store does not hold."""

    runs: list[str]
    failures: dict[str, str]
    """The cause, by run id."""
    columns: list[Record]
    """Of the recommended model, if it has columns."""


class SitesTask(ComputeTask[Findings]):
    def __init__(
        self, names: Sequence[str], fields: dict[str, Any], by: str, seeds: Sequence[Any]
    ) -> None:
        self.arguments, self.title = (names, fields, by, seeds), "Holding out each site"
        self.id, self.config = self.current_id(), RunConfig(**fields, method=names[0])

    def contest(self) -> SiteContest:
        names, fields, by, seeds = self.arguments
        return SiteContest(names, fields, by, seeds=seeds, trials=0, repeats=1)

    def current_id(self) -> str:
        contest = self.contest()
        first_runs = [[*contest.on_all.only(name).planned()] for name in contest.names]
        return f"sites-{short_hash(first_runs, contest.by, contest.on_all.seeds)}"

    def missing(self) -> list[RunConfig]:
        """Without the last fit, whose method is not known yet."""
        store, planned = Store(), (own.planned() for own in self.contest().without.values())
        return [config for own in planned for key, config in own.items() if not store.get(key)]

    def modelled_seconds(self) -> float:
        return sum(map(estimate.modelled_seconds, self.missing()))

    def findings(self) -> Findings | None:
        found, store = recalled(f"sites/{self.id}", lambda kept: Findings(*kept)), Store()
        return found if found and all(map(store.get, found.runs)) else None

    def kept(self) -> Findings | None:
        found = self.findings()
        return None if found and found.failures else found

    def result(self, findings: Findings) -> SiteComparison:
        """From the store alone."""
        store = Store()

        def run_of(key: str, config: RunConfig) -> Run:
            return store.get(key) or Run.failed(key, config, findings.failures.get(key, ""))

        def stored(contests: Sequence[Contest]) -> list[list[Entry]]:
            return [own.entries([*starmap(run_of, own.planned().items())], {}) for own in contests]

        return self.contest().run(DEFAULT_GRID, stored)

    def compute(self, device: str, observer: Observer) -> Findings:
        from irm_core.auditing import reliance

        contest, started = self.contest(), time.perf_counter()
        now = Progress("Runs", 0, 1 + sum(row["runs_left"] for row in contest.costs()))

        def count(line: str) -> None:
            nonlocal now
            done, seconds = min(now.done + 1, now.total), time.perf_counter() - started
            observer(now := replace(now, done=done, seconds=seconds))

        result = contest.run(DEFAULT_GRID, working(Backend(device), count, lambda _: observer(now)))
        columns = []
        if result.model and result.model.score and has_columns(result.model):
            observer(Progress("Testing the columns"))
            columns = reliance.of_run(result.model)
        runs = [run for entry in result.entries for run in entry.runs]
        runs += [result.model] if result.model else []
        if not result.recommended:
            raise InputError(f"{result.headline} {result.problems[0]}")
        failures = {run.id: run.message for run in runs if run.status == "failed"}
        found = Findings([run.id for run in runs if run.id not in failures], failures, columns)
        keep(f"sites/{self.id}", found, needed=True)
        return found
