"""Bring the shipped runs up to date with irm_core/experiments.py and the presets.

Trains the missing runs on one CPU thread and removes the stale ones. Stop it and it resumes.
"""

import argparse
import shutil

import torch

from irm_core import Store, methods, train
from irm_core.runs.run import WEIGHTS_FILE
from irm_core.sweep import experiments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "methods", nargs="*", metavar="METHOD", help="train only these methods' runs"
    )
    chosen = [methods.get(name).name for name in parser.parse_args().methods]
    torch.set_num_threads(1)
    store = Store.of_shipped_runs()
    configs, with_weights = experiments.shipped_configs(), experiments.ids_with_weights()

    for folder in store.folder.glob("*"):
        lacks_weights = folder.name in with_weights and not (folder / WEIGHTS_FILE).is_file()
        if folder.name not in configs or lacks_weights:
            shutil.rmtree(folder)
    for number, (key, config) in enumerate(configs.items(), start=1):
        if chosen and config.method not in chosen:
            continue
        run = train(config, device="cpu", store=store)
        if key not in with_weights:
            (store.folder / key / WEIGHTS_FILE).unlink(missing_ok=True)
        if not run.cached:
            print(f"{number}/{len(configs)} {key} {config.method}: {run.verdict}", flush=True)


if __name__ == "__main__":
    main()
