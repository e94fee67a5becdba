"""Tune a preset as `irm-lab tune` does, and write the result where the package reads it.

    python scripts/tune_presets.py colored-mnist quick [METHOD ...]

It resumes if stopped. docs/tuning.md explains the budgets.
"""

import dataclasses
import sys
from typing import Any

from irm_core import RunConfig, datasets, methods, presets
from irm_core.tuning import Tuning, tune

# Preset: (trials, seeds for each promising trial).
BUDGETS = {"quick": (30, 3), "full-batch": (8, 1), "paper": (8, 1)}
# IRM-Game's stopping rule ends its runs, and 30 epochs often end before the rule applies.
# BLOC-IRM's head moves by plain gradient steps, so it needs longer too.
FIXED = {"irm-game": {"epochs": 50}, "bloc-irm": {"epochs": 40}}
# BLOC-IRM's gap varies so much between seeds that three chose values that failed on others.
MORE_SEEDS = {"bloc-irm": 6}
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
    with presets.editing(config) as entry:
        entry.clear()
        for name, value in dataclasses.asdict(best).items():
            entry[name] = round(value, 4) if isinstance(value, float) else value


def best_for(config: RunConfig) -> Tuning:
    trials, seeds = SMALL_BUDGETS.get(config.dataset, BUDGETS[config.preset])
    variants: list[dict[str, Any]] = [{}]
    if config.preset == "quick" and config.dataset.startswith("colored-"):
        variants = [FIXED.get(config.method, {})]
    if (config.dataset, config.preset) == ("colored-mnist", "quick"):
        seeds = MORE_SEEDS.get(config.method, seeds)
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
