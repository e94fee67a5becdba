"""Results by their place in a table or figure, and the files in which they ship.

A file has a line for each run: its place and its summary. Showing them needs no dataset.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache

from irm_core.common.paths import ASSETS
from irm_core.paper.designs import Place
from irm_core.runs import Run, summary_file
from irm_core.sweep import Sweep

FOLDER = ASSETS / "paper"

Results = dict[Place, list[Run]]


@cache
def shipped(name: str) -> Results:
    results: Results = {}
    path = FOLDER / f"{name}.jsonl"
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        entry = json.loads(line)
        run = summary_file.run_from(entry["run"], None, shipped=True)
        results.setdefault(tuple(entry["place"]), []).append(run)
    return results


def ship(name: str, results: Results) -> None:
    lines = [
        json.dumps({"place": place, "run": summary_file.summary_of(run)}) + "\n"
        for place, runs in results.items()
        for run in runs
    ]
    (FOLDER / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    shipped.cache_clear()


def runs_in(results: Results) -> list[Run]:
    return [run for runs in results.values() for run in runs]


def arranged(arms: Mapping[Place, Sweep], runs: Iterable[Run]) -> Results:
    """Each of these runs that the design asks for, in its place. Of two copies the last counts."""
    by_id = {run.id: run for run in runs if run.verdict}
    found = {
        place: [by_id[key] for key in arm.configs if key in by_id] for place, arm in arms.items()
    }
    return {place: runs for place, runs in found.items() if runs}
