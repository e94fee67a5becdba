"""Tune the quick preset of two-cues, and write the result where the package reads it.

    python scripts/tune_two_cues.py [METHOD ...]

The methods' own ranges suit images, so this search has its own. It resumes if stopped.
"""

import dataclasses
import sys

from tune_presets import record

from irm_core import RunConfig
from irm_core.common.settings import Range, Search
from irm_core.experiments.tuning import tune

METHODS = ("irmv1", "rex", "bloc-irm")
TRIALS, SEEDS = 8, 5
# Every method's penalty starts at the same step, and its weight is a stop of the page's slider.
FIXED = {"warmup": 0.25, "l2": 1e-4}
RANGES: dict[str, Search] = {
    "lr": Range(1e-2, 3e-2),
    "penalty_weight": (1e3, 3e3, 1e4),
    "loss_gain": Range(3, 30),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or METHODS:
        config = RunConfig(dataset="two-cues", method=name)
        fixed = config.with_values(**FIXED)
        best = tune(fixed, trials=TRIALS, seeds=SEEDS, ranges=RANGES, for_preset=True)
        record(config, dataclasses.replace(best, values=best.values | FIXED))
        print(name, best, flush=True)
