"""Presets: the values of the fields that a config leaves unset.

Later layers win: common values, the preset, the dataset, the method, the values tuned for that
dataset and method, what the batch size changes in those, and last the user's own.
"""

import json
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from statistics import pvariance
from typing import Any

from irm_core import datasets, methods
from irm_core.common.files import drafted
from irm_core.common.paths import ASSETS
from irm_core.common.settings import rounded
from irm_core.config import adapting
from irm_core.config.fields import Scope, declared
from irm_core.methods.plan import Config
from irm_core.models.kinds import DEFAULT_BACKBONE

TUNED_FOLDER = ASSETS / "presets"

_COMMON: dict[str, Any] = {
    "lr": 3e-3,
    "schedule": "cosine",
    "l2": 1e-3,
    "penalty_weight": 1e4,
    "warmup": 0.6,
    "estimator": "plain",
    "rescale_loss": True,
    "loss_gain": 1.0,
    "reset_optimiser": False,
}
PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"hidden": 64, "batch_size": 1024, "epochs": 30},
    "full-batch": {"hidden": 64, "batch_size": "full", "steps": 500},
    "paper": {"hidden": 390, "batch_size": 1024, "epochs": 100, "lr": 1e-3, "warmup": 0.25},
}
ADAPTED = "adapted"
NAMES = (ADAPTED, *PRESETS)
_USUAL_MEMORY = 0.9
_MAX_WEIGHT_FACTOR = 100.0
_MAX_LENGTH_FACTOR = 2.0
_AT = " at "

logger = logging.getLogger(__name__)


def filled(config: Config) -> dict[str, Any]:
    """Every field of the resolved config."""
    dataset, method = datasets.get(config.dataset), methods.get(config.method)
    if methods.is_baseline(config.method):
        plain = config.with_values(network=None, augment=None, preset="quick")
        values = dataset.defaults(plain) | plain.to_dict() | {"batch_size": "full", "settings": {}}
        return {name: values[name] for name in values.keys() - unused_fields(config)}
    own, tuning = config.declared_settings(), tuning_of(config)
    values = merged(
        {"settings": {name: setting.default for name, setting in own.items()}},
        _COMMON,
        PRESETS[config.base_preset],
        dataset.defaults(config),
        method.defaults,
        tuning.get("values", {}),
        tuning.get("recipes", {}).get(config.recipe, {}).get("values", {}),
    )
    if config.train_betas and "train_betas" in values:
        factor = weight_factor(config.train_betas, values["train_betas"])
        if method.penalised and method.scales_with_betas:
            scaled = _strengthened(values, factor)
            is_used = factor != 1 and None in (config.penalty_weight, config.loss_gain)
            if is_used and methods.inherits(method, "scales_with_betas"):
                _say_rescaled(method.name, config.train_betas, factor)
            values |= scaled
        values |= method.for_environments(values, len(config.train_betas))
    can_run = methods.has_running_estimator(method)
    if can_run and config.estimator == "running":
        values["settings"]["memory"] = _USUAL_MEMORY
    values = merged(values, fitted := _for_batch_size(config, values))
    preset, values = values["settings"], merged(values, config.to_dict())
    # So a copy of a resolved config with another batch size changes in nothing else.
    values["preset"] = ADAPTED if fitted else config.base_preset
    if can_run and own["memory"].optional and values["estimator"] != "running":
        values["settings"]["memory"] = preset["memory"] = own["memory"].default
    for name, setting in own.items():
        # Against a preset that turns it on, "off" must stay, or resolving again would undo it.
        if setting.optional and values["settings"][name] == preset[name] == setting.default:
            del values["settings"][name]
    unused = unused_fields(config)
    return {name: value for name, value in values.items() if name not in unused}


def _for_batch_size(config: Config, quick: Mapping[str, Any]) -> dict[str, Any]:
    size = config.batch_size
    if config.preset != ADAPTED or size is None or size == quick["batch_size"]:
        return {}
    unadapted = config.with_values(preset="quick").resolve()
    sizes = datasets.get(config.dataset).environment_sizes(unadapted)
    return adapting.fitted(quick, methods.get(config.method), size, max(sizes))


@cache
def _say_rescaled(method: str, betas: tuple[float, ...], factor: float) -> None:
    """Once, since a config is resolved many times."""
    logger.warning(
        "At training β = %s, %s's default penalty weight and loss gain are multiplied by %.3g%s, "
        "by a rule of thumb for IRM. Its class can set scales_with_betas to False to stop this, "
        "or to True to accept it.",
        ", ".join(f"{beta:g}" for beta in betas),
        method,
        factor,
        ", and its default run is longer" * (factor > 1),
    )


def unused_fields(config: Config) -> set[str]:
    """Fields with no effect on this run. They are cleared, so that they do not change the id."""
    method = methods.get(config.method)
    owner: type = type(config)
    unused = set() if method.penalised else set(declared(owner, Scope.PENALTY))
    if methods.is_baseline(config.method):
        unused |= {*declared(owner, Scope.TRAINING), "network", "augment", "recipe"}
        unused.remove("label_noise")
    if method.has_last_stage():
        unused.add("selection")
    if not datasets.get(config.dataset).network_of(config).has_hidden:
        unused.add("hidden")
    return unused if method.squares_batch_mean else unused | {"estimator"}


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {"settings": {}}
    for layer in layers:
        if "epochs" in layer or "steps" in layer:
            values.pop("epochs", None)
            values.pop("steps", None)
        values |= {**layer, "settings": {**values["settings"], **layer.get("settings", {})}}
    return values


def weight_factor(betas: Sequence[float], tuned_betas: Sequence[float]) -> float:
    """How much the default penalty weight changes with the training β values.

    A model that leans on the shortcut pays a penalty in proportion to the variance of β over the
    environments, so the weight goes the other way. Equal values leave nothing to scale by.
    """
    spread, tuned_spread = _variance(*betas), _variance(*tuned_betas)
    if spread == 0 or tuned_spread == 0:
        return 1.0
    return min(max(tuned_spread / spread, 1 / _MAX_WEIGHT_FACTOR), _MAX_WEIGHT_FACTOR)


@lru_cache(maxsize=256)
def _variance(*betas: float) -> float:
    """It is exact, and so slow enough to show when a page resolves many configs."""
    return pvariance(betas)


def _strengthened(values: Mapping[str, Any], factor: float) -> dict[str, Any]:
    """The defaults for a penalty that is weaker by this factor.

    The weight alone would change nothing, since the loss is divided by it; the gain undoes that.
    A weaker penalty is also noisier, so the run is longer.
    """
    length = "epochs" if "epochs" in values else "steps"
    scaled = {name: rounded(values[name] * factor) for name in ("penalty_weight", "loss_gain")}
    return scaled | {length: round(values[length] * min(max(factor, 1), _MAX_LENGTH_FACTOR))}


def tuning_of(config: Config) -> Mapping[str, Any]:
    """What `irm-lab tune` found for this dataset, preset and method; empty if it is untuned.

    Of searches at several training β values, it is the one that needs the least scaling.
    """
    if not methods.METHODS.is_ours(config.method):
        return {}
    if not methods.get(config.method).compares_environments(config):
        return {}  # GroupDRO's values for environments collapse it over cells
    found = [table[config.method] for table in _searches(config) if config.method in table]
    if len(found) < 2 or not (betas := config.train_betas):
        return found[0] if found else {}
    usual = datasets.get(config.dataset).defaults(config)["train_betas"]

    def scaling(entry: Mapping[str, Any]) -> float:
        return abs(math.log(weight_factor(betas, entry["values"].get("train_betas", usual))))

    return min(found, key=scaling)


def used_shifted_data(config: Config) -> bool:
    """Whether the search behind this config's preset did."""
    return tuning_of(config).get("goal") in ("worst-case", "worst-group")


def tuned_methods(config: Config) -> tuple[str, ...]:
    if not _tuned(config.dataset):
        return ()  # whatever it borrows
    return tuple(name for name in methods.BUILT_IN if any(name in t for t in _searches(config)))


def tuning_key(config: Config) -> str:
    """Each held-out domain has its own values, since the others' were tuned on its images."""
    held_out = config.held_out or datasets.get(config.dataset).defaults(config).get("held_out")
    return f"{config.base_preset} without {held_out}" if held_out else config.base_preset


@contextmanager
def editing(config: Config) -> Iterator[dict[str, Any]]:
    """For the tuning scripts: this method's entry in the package's file, to change in place."""
    _tuned.cache_clear()
    table, path = _tuned(config.dataset), TUNED_FOLDER / f"{config.dataset}.json"
    key = tuning_key(config)
    if config.train_betas:
        key += _AT + ", ".join(map(str, config.train_betas))
    yield table.setdefault(key, {}).setdefault(config.method, {})
    with drafted(path) as draft:
        draft.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def _searches(config: Config) -> list[Mapping[str, Any]]:
    """Results by method, those at the usual training β first. Only the usual network is tuned."""
    dataset = datasets.get(config.dataset)
    table = _tuned(dataset.name) or _tuned(dataset.borrows_presets_of or dataset.name)
    is_usual = config.network in (None, dataset.networks[0])
    if not (table and is_usual and config.backbone in (None, DEFAULT_BACKBONE)):
        return []
    wanted = tuning_key(config)
    return [table[key] for key in sorted(table) if key.partition(_AT)[0] == wanted]


@cache
def _tuned(dataset: str) -> dict[str, dict[str, dict[str, Any]]]:
    path = TUNED_FOLDER / f"{dataset}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
