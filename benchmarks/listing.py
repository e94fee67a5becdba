"""The command line, with an empty store and with a large one."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import Figure, empty_cache, irm_lab, seconds
from irm_core import RunConfig, Store, methods, train
from irm_core.runs.run import run_id

STORED_RUNS = 5_000


def fill_store() -> None:
    """Copies of one short run, filed under 1,000 configs with five seeds each."""
    store, original = Store(), train(RunConfig(steps=20), device="cpu")
    history = original.history()
    kinds = itertools.product(range(64, 10**6, 8), methods.BUILT_IN, range(5))
    for batch_size, method, seed in itertools.islice(kinds, STORED_RUNS - 1):
        config = RunConfig(method=method, batch_size=batch_size, seed=seed).resolve()
        store.save(dataclasses.replace(original, id=run_id(config), config=config), history, None)


def commands() -> Iterator[Figure]:
    yield Figure("irm-lab --help", seconds(partial(irm_lab, "--help"), 5), "s", at_most=0.5)
    with empty_cache():
        fill_store()
        for flags in ([], ["--json"], ["--csv"]):
            taken = seconds(partial(irm_lab, "runs", *flags), 3)
            yield Figure(" ".join(["irm-lab runs", *flags, "(5,000 runs)"]), taken, "s", at_most=2)
