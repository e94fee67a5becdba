"""A sweep that is killed again and again must end as an uninterrupted one does."""

import random
import subprocess
import time
from collections.abc import Iterator

from benchmarks.measuring import IRM_LAB, Figure, empty_cache, irm_lab
from irm_core import Store
from irm_core.runs.run import HISTORY_FILE, WEIGHTS_FILE

KILLS = 30
SWEEP = [
    *("sweep", "--methods", "erm,irmv1,bloc-irm", "--seeds", "0-39", "--workers", "2"),
    *("--hidden", "8", "--steps", "10", "--device", "cpu"),
]


def contents(store: Store) -> dict[str, object]:
    files = (HISTORY_FILE, WEIGHTS_FILE)
    return {
        run.id: (run.score, [(store.folder / run.id / name).read_bytes() for name in files])
        for run in store.runs()
    }


def kill_once(store: Store, moment: random.Random) -> bool:
    """Whether it was still at work. Most of a start is imports, so the clock starts at a write."""
    before = len(store.runs())
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*IRM_LAB, *SWEEP], stdout=quiet, stderr=quiet) as process:
        while process.poll() is None and len(store.runs()) == before:
            time.sleep(0.01)
        time.sleep(moment.uniform(0, 0.5))
        was_running = process.poll() is None
        process.kill()
    return was_running


def kills() -> Iterator[Figure]:
    with empty_cache():
        irm_lab(*SWEEP)
        expected = contents(Store())
    with empty_cache():
        store, moment = Store(), random.Random(0)
        landed = altered = 0
        for _ in range(KILLS):
            before = store.runs()
            landed += kill_once(store, moment)
            altered += sum(store.get(run.id) != run for run in before) + len(store.damaged)
        irm_lab(*SWEEP)
        found = contents(store)
    differing = sum(found.get(key) != expected.get(key) for key in {*found, *expected})
    yield Figure("Kills of a sweep at work", landed, "kills", at_least=KILLS)
    yield Figure("Finished runs lost, altered or damaged by them", altered, "runs", at_most=0)
    name = f"Of {len(expected)} runs, unlike an uninterrupted sweep's"
    yield Figure(name, differing, "runs", at_most=0)
