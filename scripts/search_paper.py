"""The searches behind `irm-lab reproduce one-test` and `close-betas`. They change no preset.

    python scripts/search_paper.py one-test | close-betas

They score validation images, and resume if stopped.
"""

import argparse
import dataclasses
import json
from typing import Any

from irm_core import RunConfig
from irm_core.common.settings import Range
from irm_core.experiments.tuning import tune
from irm_core.paper import designs

DECAY_RANGES = {
    "lower_decay": Range(1e-3, 1e-1),
    "lower_rate": Range(5e-3, 0.15),
    "penalty_weight": Range(5e2, 3e4),
}


def one_test() -> dict[str, Any]:
    """The same search twice for each method, differing only in what it scores."""
    return {
        rule: {
            name: _search(RunConfig(method=name), seeds=1, goal=goal)
            for name in designs.ONE_TEST_METHODS
        }
        for rule, goal in ((designs.AT_ONE_TEST, "beta-0.9"), (designs.OVER_RANGE, "worst-case"))
    }


def close_betas() -> dict[str, Any]:
    """BLOC-IRM's lower-level weight decay. What is not searched keeps the preset's value."""
    config = RunConfig(method="bloc-irm", train_betas=designs.CLOSE_BETAS)
    preset = config.resolve()
    kept = {name: getattr(preset, name) for name in ("lr", "l2", "warmup", "loss_gain")}
    return _search(config.with_values(**kept), seeds=2, ranges=DECAY_RANGES)


def _search(config: RunConfig, **options: Any) -> dict[str, Any]:
    """The presets were tuned on shifted data, so they may not take part."""
    return dataclasses.asdict(tune(config, trials=16, for_preset=True, **options))


SEARCHES = {"one-test": one_test, "close-betas": close_betas}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SEARCHES)
    name = parser.parse_args().name
    text = json.dumps(SEARCHES[name](), indent=1, sort_keys=True)
    designs.search_file(name).write_text(text + "\n", encoding="utf-8")
