"""Tune a preset as `irm-lab tune` does, and write the result where the package reads it.

    python scripts/tune_presets.py colored-mnist quick [METHOD ...]

It resumes if stopped. docs/tuning.md explains the budgets.
"""

import dataclasses
import json
import sys
from typing import Any

from irm_core import RunConfig, datasets, methods, presets
from irm_core.tuning import Tuning, tune

# Preset: (trials, seeds for each promising trial).
BUDGETS = {"quick": (30, 3), "full-batch": (8, 1), "paper": (8, 1)}
# IRM-Game's stopping rule ends its runs, and 30 epochs often end before the rule applies.
FIXED = {("quick", "irm-game"): {"epochs": 50}}
# The other datasets get less. On domains, the budget is for each held-out domain and weight.
SMALL_BUDGETS = {
    "colored-fmnist": (6, 1),
    "cifar-mnist": (8, 2),
    "celeba": (8, 2),
    "pacs": (3, 1),
}
# Frozen features need more L2 than the methods' ranges allow, so they keep their default.
KEEP_L2 = ("cifar-mnist", "celeba")
# The methods' own ranges suit environments that differ only in β. Domains need far less.
DOMAIN_WEIGHTS = (1.0, 30.0)


def record(config: RunConfig, best: Tuning) -> None:
    path = presets.TUNED_FOLDER / f"{config.dataset}.json"
    table = json.loads(path.read_text()) if path.exists() else {}
    entry = {
        name: round(value, 4) if isinstance(value, float) else value
        for name, value in dataclasses.asdict(best).items()
    }
    table.setdefault(presets.tuning_key(config), {})[config.method] = entry
    draft = path.with_suffix(f".{config.method}.draft")
    draft.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n")
    draft.replace(path)


def best_for(config: RunConfig) -> Tuning:
    trials, seeds = SMALL_BUDGETS.get(config.dataset, BUDGETS[config.preset])
    variants: list[dict[str, Any]] = [FIXED.get((config.preset, config.method), {})]
    if config.dataset in KEEP_L2:
        variants = [variants[0] | {"l2": config.resolve().l2}]
    if config.held_out and methods.get(config.method).penalised:
        variants = [variants[0] | {"penalty_weight": weight} for weight in DOMAIN_WEIGHTS]
    found = []
    for fixed in variants:
        best = tune(config.with_values(**fixed), trials=trials, seeds=seeds)
        total = best.trials * len(variants)
        found.append(dataclasses.replace(best, values=best.values | fixed, trials=total))
    return max(found, key=lambda best: best.score)


def main(dataset: str, preset: str, *names: str) -> None:
    domains: list[str | None] = [*datasets.get(dataset).domains(RunConfig(dataset=dataset))]
    for name in names or methods.BUILT_IN:
        for held_out in domains or [None]:
            config = RunConfig(dataset=dataset, preset=preset, method=name, held_out=held_out)
            best = best_for(config)
            record(config, best)
            print(name, held_out or "", best, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
