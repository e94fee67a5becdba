"""Choose each recipe's main setting for the full-batch preset, among the three values it lists.

    python scripts/tune_recipes.py [METHOD ...]

Run it after tune_presets.py. It scores validation images with seed 9000, and resumes if stopped.
"""

import sys

from irm_core import RunConfig
from irm_core.config import presets
from irm_core.experiments.tuning import FIRST_SEED
from irm_core.experiments.validating import attempt
from irm_core.methods import recipes
from irm_core.paper.designs import TABLE1_METHODS

PRESET = "full-batch"
# With LALR, IRMv0 collapses at all three values, so it also tries smaller ones.
FURTHER = {("irmv0", "lalr"): ({"trust": 0.3}, {"trust": 0.1})}


def main(*names: str) -> None:
    for method in names or TABLE1_METHODS:
        for name, recipe in recipes.RECIPES.items():
            config = RunConfig(preset=PRESET, method=method, recipe=name)
            if not recipe.tried or name in presets.tuning_of(config).get("recipes", {}):
                continue
            tried = (*recipe.tried, *FURTHER.get((method, name), ()))
            configs = (config.with_values(settings=values, seed=FIRST_SEED) for values in tried)
            scores = [round(attempt(each, "worst-case").score, 4) for each in configs]
            best = {"values": {"settings": tried[scores.index(max(scores))]}}
            with presets.editing(config) as entry:
                entry.setdefault("recipes", {})[name] = best | {"scores": scores}
            print(method, name, best, scores, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
