"""Bring the shipped runs up to date with irm_core/experiments/shipped.py and the presets.

It trains, on one CPU thread, the runs that are missing or have no cells, and removes the stale
ones. Stop it and it resumes.
"""

import argparse
import shutil
import tempfile

import torch

from irm_core import Store, methods, train
from irm_core.common import checks
from irm_core.experiments import shipped
from irm_core.runs.run import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "methods", nargs="*", metavar="METHOD", help="train only these methods' runs"
    )
    parser.add_argument("--only", nargs="+", metavar="EXPERIMENT", help="train only these")
    arguments = parser.parse_args()
    chosen = [methods.get(name).name for name in arguments.methods]
    torch.set_num_threads(1)
    store, with_weights = Store.of_shipped_runs(), shipped.ids_with_weights()

    wanted = shipped.shipped_configs()
    for folder in store.folder.glob("*"):
        if folder.name not in wanted:
            shutil.rmtree(folder)
    for name in arguments.only or shipped.EXPERIMENTS:
        checks.choice("experiment", name, shipped.EXPERIMENTS)
        for key, config in shipped.EXPERIMENTS[name].sweep().configs.items():
            if (chosen and config.method not in chosen) or _is_ready(store, key, with_weights):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                run = train(config, device="cpu", store=Store(scratch))
                shutil.rmtree(store.folder / key, ignore_errors=True)
                left_out = shutil.ignore_patterns(*[WEIGHTS_FILE] * (key not in with_weights))
                shutil.copytree(f"{scratch}/{key}", store.folder / key, ignore=left_out)
            print(f"{name} {key} {config.method}: {run.verdict}", flush=True)


def _is_ready(store: Store, key: str, with_weights: set[str]) -> bool:
    run = store.reusable(key)
    return bool(
        run and (run.cells or not run.score) and (run.has_weights or key not in with_weights)
    )


if __name__ == "__main__":
    main()
