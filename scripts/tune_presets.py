"""Tune a preset afresh, and write the result where the package reads it.

    python scripts/tune_presets.py colored-mnist quick [METHOD ...] [--close]

It resumes if stopped. docs/results.md lists the budgets.
"""

import argparse
import dataclasses
from typing import Any

from irm_core import RunConfig, datasets, methods
from irm_core.config import presets
from irm_core.experiments.tuning import Tuning, search_space, tune

# Preset: (trials, seeds for each promising trial).
BUDGETS = {"quick": (30, 3), "full-batch": (8, 1), "paper": (8, 1)}
# IRM-Game's stopping rule ends its runs, and 30 epochs often end before the rule applies.
# BLOC-IRM's head moves by plain gradient steps, so it needs longer too.
FIXED: dict[str, dict[str, Any]] = {"irm-game": {"epochs": 50}, "bloc-irm": {"epochs": 40}}
# On these digits every pair of twins flips about as many labels, so one pair will do.
FIXED["xrm"] = {"settings": {"twin_tries": 1}}
# The methods after the first twelve are tuned only when named, and with a smaller search.
LATER_BUDGET = (6, 2)
XRM_BUDGET = (18, 2)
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
# Scaling the defaults alone does not reach environments this close, so they have their own search.
CLOSE_BETAS, CLOSE_EPOCHS, CLOSE_BUDGET = (0.1, 0.15), 60, (20, 3)


def record(config: RunConfig, best: Tuning) -> None:
    with presets.editing(config) as entry:
        entry.clear()
        for name in ("values", "goal", "score", "avg_acc", "acc_gap", "trials", "seeds"):
            value = getattr(best, name)
            entry[name] = round(value, 4) if isinstance(value, float) else value


def best_for(config: RunConfig) -> Tuning:
    trials, seeds = SMALL_BUDGETS.get(config.dataset, BUDGETS[config.preset])
    variants: list[dict[str, Any]] = [{}]
    if config.preset == "quick" and config.dataset.startswith("colored-"):
        variants = [FIXED.get(config.method, {})]
    if (config.dataset, config.preset) == ("colored-mnist", "quick"):
        seeds = MORE_SEEDS.get(config.method, seeds)
        if config.method not in methods.ORIGINAL:
            trials, seeds = XRM_BUDGET if config.method == "xrm" else LATER_BUDGET
    if config.dataset in KEEP_L2:
        variants = [variants[0] | {"l2": config.resolve().l2}]
    if config.held_out and methods.get(config.method).penalised:
        variants = [variants[0] | {"penalty_weight": weight} for weight in DOMAIN_WEIGHTS]
    found = []
    for fixed in variants:
        best = tune(config.with_values(**fixed), trials=trials, seeds=seeds, for_preset=True)
        total = best.trials * len(variants)
        values = {name: v for name, v in presets.merged(best.values, fixed).items() if v != {}}
        found.append(dataclasses.replace(best, values=values, trials=total))
    return max(found, key=lambda best: best.score)


def best_for_close_betas(config: RunConfig) -> Tuning:
    trials, seeds = CLOSE_BUDGET
    fixed: dict[str, Any] = {"train_betas": config.train_betas, "epochs": CLOSE_EPOCHS}
    if (gain := config.resolve().loss_gain) and "loss_gain" not in search_space(config):
        fixed["loss_gain"] = gain
    best = tune(config.with_values(**fixed), trials=trials, seeds=seeds, for_preset=True)
    return dataclasses.replace(best, values=best.values | fixed)


def main(dataset: str, preset: str, names: list[str], close: bool) -> None:
    domains: list[str | None] = [*datasets.get(dataset).domains(RunConfig(dataset=dataset))]
    for name in names or methods.ORIGINAL:
        for held_out in domains or [None]:
            config = RunConfig(dataset=dataset, preset=preset, method=name, held_out=held_out)
            if close:
                config = config.with_values(train_betas=CLOSE_BETAS)
            best = best_for_close_betas(config) if close else best_for(config)
            record(config, best)
            print(name, held_out or "", best, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("preset")
    parser.add_argument("names", nargs="*", metavar="METHOD")
    parser.add_argument("--close", action="store_true", help=f"train at β = {CLOSE_BETAS}")
    main(**vars(parser.parse_args()))
