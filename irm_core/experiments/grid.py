"""From a base and some axes to the configs of a sweep."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from irm_core import datasets, methods
from irm_core.common import InputError, checks
from irm_core.common.settings import declared_by
from irm_core.config import FIELDS, RunConfig
from irm_core.config.presets import ADAPTED
from irm_core.config.readiness import plan_of
from irm_core.methods import recipes
from irm_core.runs import Store, run_id

LENGTHS = ("epochs", "steps")
HOLDS = (*LENGTHS, ADAPTED)
MAX_RUNS = 10_000

# These decide which preset applies, so each combination of them is resolved on its own.
_PRESET_AXES = ("dataset", "preset", "method", "recipe")


@dataclass(frozen=True)
class Sweep:
    configs: dict[str, RunConfig]
    """Resolved configs by run id."""

    def missing(self, store: Store) -> dict[str, RunConfig]:
        return {key: config for key, config in self.configs.items() if not store.reusable(key)}


def plan_sweep(
    base: Mapping[str, Any],
    axes: Mapping[str, Sequence[Any]],
    hold: str | None = None,
    *,
    defaults_follow: Collection[str] = (),
) -> Sweep:
    """Every combination of the axes, which are config fields or methods' own settings.

    The base is resolved once for each method, so nothing varies but the axes. `hold` says what
    stays equal across batch sizes; by default, whichever of the two the base or its preset gives.
    Along the axes in `defaults_follow`, each value gets the defaults that it would get alone. So
    does each batch size if `hold` is "adapted", or if the base names that preset and holds nothing.
    """
    count = math.prod(len(values) for values in axes.values())
    if not 1 <= count <= MAX_RUNS:
        raise InputError(f"A sweep may have 1 to {MAX_RUNS:,} runs; this one has {count:,}.")
    if hold is not None:
        checks.choice("hold", hold, HOLDS)
    if hold == ADAPTED or (hold is None and base.get("preset") == ADAPTED):
        if base.get("preset", ADAPTED) not in (ADAPTED, "quick"):
            raise InputError(
                f"Only the quick preset can be adapted, so with {base['preset']} hold the epochs "
                "or the steps (--hold epochs)."
            )
        base, defaults_follow = {**base, "preset": ADAPTED}, {*defaults_follow, "batch_size"}
    outer = {n: values for n, values in axes.items() if n in _PRESET_AXES or n in defaults_follow}
    inner = {name: values for name, values in axes.items() if name not in outer}
    starts = [{**base, **choice} for choice in _combinations(outer)]
    _check_names(
        starts, [*base.get("settings", {}), *(name for name in inner if name not in FIELDS)]
    )

    configs = {}
    for start in starts:
        declared = _declared(start)
        own = {name: value for name, value in start.get("settings", {}).items() if name in declared}
        resolved = _held(RunConfig(**{**start, "settings": own}).resolve(), hold)
        for choice in _combinations(inner):
            fields = {name: value for name, value in choice.items() if name in FIELDS}
            own = {name: value for name, value in choice.items() if name in declared}
            config = resolved.with_values(**fields, settings={**resolved.settings, **own}).resolve()
            plan_of(config)  # refuses a run that would fail
            configs[run_id(config)] = config
    return Sweep(configs)


def every_domain(base: Mapping[str, Any]) -> list[str]:
    config = RunConfig.of_task(base)
    domains = datasets.get(config.dataset).domains(config)
    if not domains:
        raise InputError(
            f"{config.dataset} has no domains to leave out. Use pacs, vlcs, a folder laid out "
            "as root/domain/class/image, or a table with environments (--environment)."
        )
    return domains


def plan_held_out(
    base: Mapping[str, Any],
    domains: Sequence[str],
    axes: Mapping[str, Sequence[Any]],
    hold: str | None = None,
) -> Sweep:
    """A sweep for each domain, so that each gets the preset that was tuned without it."""
    sweeps = [plan_sweep({**base, "held_out": domain}, axes, hold) for domain in domains]
    return Sweep({key: config for sweep in sweeps for key, config in sweep.configs.items()})


def _combinations(axes: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def _declared(values: Mapping[str, Any]) -> list[str]:
    method = methods.get(values.get("method", RunConfig.method))
    return list(declared_by(method, recipes.get(values.get("recipe", RunConfig.recipe))))


def _check_names(starts: Sequence[Mapping[str, Any]], settings: Sequence[str]) -> None:
    """A setting may apply to only some of the methods, but not to none."""
    declared = dict.fromkeys(name for start in starts for name in _declared(start))
    for name in settings:
        checks.choice("setting", name, declared if name in FIELDS else [*declared, *FIELDS])


def _held(config: RunConfig, hold: str | None) -> RunConfig:
    if hold == "steps":
        return config.with_values(steps=plan_of(config).steps)
    if hold == "epochs":
        return config.with_values(epochs=max(1, round(plan_of(config).epochs)))
    return config
