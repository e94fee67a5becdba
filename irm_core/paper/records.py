"""Results by their place in a table or figure, and the files in which they ship.

A file has a line for each run: its place and its summary. Showing them needs no dataset.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from irm_core.experiments.grid import Sweep
from irm_core.paper.designs import FOLDER, NAMES, Place
from irm_core.runs import Run, summary_file

Results = dict[Place, list[Run]]
Evidence = Mapping[str, Results]
"""Results by the name of their table or figure."""


def _entries(name: str) -> list[dict[str, Any]]:
    path = FOLDER / f"{name}.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.is_file() else []


@cache
def shipped(name: str) -> Results:
    results: Results = {}
    for entry in _entries(name):
        run = summary_file.run_from(entry["run"], None, shipped=True)
        results.setdefault(tuple(entry["place"]), []).append(run)
    return results


def all_shipped() -> Evidence:
    return {name: shipped(name) for name in NAMES}


def shipped_runs() -> dict[str, Run]:
    """By id. Tables that ask for the same config share its run."""
    return {run.id: run for name in NAMES for run in runs_in(shipped(name))}


def ship(name: str, results: Results) -> None:
    """A record that is already shipped stays as it was written."""
    written = {entry["run"]["id"]: entry["run"] for other in NAMES for entry in _entries(other)}

    def summary(run: Run) -> dict[str, Any]:
        return (run.shipped and written.get(run.id)) or summary_file.summary_of(run)

    lines = [
        json.dumps({"place": place, "run": summary(run)}) + "\n"
        for place, runs in results.items()
        for run in runs
    ]
    (FOLDER / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    shipped.cache_clear()


def runs_in(results: Results, places: Iterable[Place] | None = None) -> list[Run]:
    """Those at these places, or all."""
    return [run for at in (results if places is None else places) for run in results.get(at, [])]


def arranged(arms: Mapping[Place, Sweep], runs: Iterable[Run]) -> Results:
    """Each of these runs that the design asks for, in its place. Of two copies the last counts."""
    by_id = {run.id: run for run in runs if run.verdict}
    found = {
        place: [by_id[key] for key in arm.configs if key in by_id] for place, arm in arms.items()
    }
    return {place: runs for place, runs in found.items() if runs}
