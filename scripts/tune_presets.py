"""Tune a preset as `irm-lab tune` does, and write the result where the package reads it.

    python scripts/tune_presets.py colored-mnist quick [METHOD ...]

It resumes if stopped. docs/tuning.md explains the budgets.
"""

import dataclasses
import json
import sys

from irm_core import RunConfig, methods, presets
from irm_core.tuning import Tuning, tune

# Preset: (trials, seeds for each promising trial).
BUDGETS = {"quick": (30, 3), "full-batch": (8, 1), "paper": (8, 1)}
# IRM-Game's stopping rule ends its runs, and 30 epochs often end before the rule applies.
FIXED = {("quick", "irm-game"): {"epochs": 50}}


def record(config: RunConfig, best: Tuning) -> None:
    path = presets.TUNED_FOLDER / f"{config.dataset}.json"
    table = json.loads(path.read_text()) if path.exists() else {}
    entry = {
        name: round(value, 4) if isinstance(value, float) else value
        for name, value in dataclasses.asdict(best).items()
    }
    table.setdefault(config.preset, {})[config.method] = entry
    draft = path.with_suffix(f".{config.method}.draft")
    draft.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n")
    draft.replace(path)


def main(dataset: str, preset: str, *names: str) -> None:
    trials, seeds = BUDGETS[preset]
    for name in names or methods.BUILT_IN:
        fixed = FIXED.get((preset, name), {})
        config = RunConfig(dataset=dataset, preset=preset, method=name).with_values(**fixed)
        best = tune(config, trials=trials, seeds=seeds)
        record(config, dataclasses.replace(best, values=best.values | fixed))
        print(name, best, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
