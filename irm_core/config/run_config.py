"""RunConfig: one frozen, validated description of a run."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from irm_core import datasets, methods
from irm_core.common import InputError, checks
from irm_core.common.settings import Setting, Value, declared_by
from irm_core.config import presets
from irm_core.datasets.base import OPTIONS
from irm_core.methods import recipes
from irm_core.models import backbones
from irm_core.models.kinds import DEFAULT_BACKBONE
from irm_core.scores.checkpoint import MAX_STEPS

BatchSize = int | Literal["full"]

MAX_BATCH_SIZE = 1_000_000
MAX_ENVIRONMENTS = 16
MAX_EPOCHS = 10_000
MAX_HIDDEN = 2_048
MAX_SEED = 2**32 - 1

DATA_FIELDS = ("data", "encoding", "sheet")
"""Where the data is and how to read it. A run's id has the data's fingerprint instead."""
BETA_FIELDS = ("train_betas", "second_betas")

# At these values a field is cleared from a resolved config, and so stays out of its id.
_NEUTRAL = {
    "backbone": DEFAULT_BACKBONE,
    "augment": False,
    "skip_incomplete": False,
    "whole_split": False,
}

ESTIMATORS = ("plain", "unbiased")
PRECISIONS = ("float32", "bfloat16")
SCHEDULES = ("cosine", "constant")
SELECTIONS = (
    "last",
    "train-validation",
    "worst-validation",
    "worst-group",
    "beta-0.9-validation",
    "oracle",
)


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """What to train. Fields left as None come from the preset; see docs/commands.md."""

    dataset: str = "colored-mnist"
    method: str = "bloc-irm"
    preset: str = "quick"
    recipe: str = "plain"
    seed: int = 0

    data: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    label: str | None = None
    attribute: str | None = None
    environment: str | None = None
    split: str | None = None
    drop: tuple[str, ...] | None = None
    levels: str | None = None
    skip_incomplete: bool | None = None
    whole_split: bool | None = None
    train_betas: tuple[float, ...] | None = None
    second_betas: tuple[float, ...] | None = None
    label_noise: float | None = None
    held_out: str | None = None
    environment_size: int | None = None

    network: str | None = None
    backbone: str | None = None
    augment: bool | None = None
    hidden: int | None = None

    batch_size: BatchSize | None = None
    epochs: int | None = None
    steps: int | None = None
    lr: float | None = None
    schedule: str | None = None
    l2: float | None = None

    penalty_weight: float | None = None
    warmup: float | None = None
    estimator: str | None = None
    rescale_loss: bool | None = None
    loss_gain: float | None = None
    reset_optimiser: bool | None = None

    selection: str = "last"
    precision: str = "float32"
    settings: Mapping[str, Value] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, check in _FIELD_CHECKS.items():
            value = getattr(self, name)
            if value is not None or name not in _OPTIONAL:
                object.__setattr__(self, name, check(name.replace("_", " "), value))
        object.__setattr__(self, "settings", self._checked_settings())
        if self.epochs is not None and self.steps is not None:
            raise InputError(f"Give epochs ({self.epochs}) or steps ({self.steps}), not both.")
        datasets.get(self.dataset).check_options(self)
        datasets.get(self.dataset).check(self)
        methods.get(self.method).check(self)

    def _checked_settings(self) -> dict[str, Value]:
        if not isinstance(self.settings, Mapping):
            raise InputError(f"settings must map names to values; got {self.settings!r}.")
        declared = self.declared_settings()
        if self.settings and not declared:
            raise InputError(
                f"Unknown setting {checks.shown(next(iter(self.settings)))}: {self.method} with "
                f"the {self.recipe} recipe has no settings of its own."
            )
        return {
            checks.choice(f"{self.method} setting", name, declared): declared[name].checked(value)
            for name, value in self.settings.items()
        }

    def declared_settings(self) -> dict[str, Setting[Any]]:
        """What `settings` may hold for this method and recipe."""
        return declared_by(methods.get(self.method), recipes.get(self.recipe))

    def resolve(self) -> RunConfig:
        """This config with every field that applies set, and every other field cleared."""
        values = presets.filled(self)
        return RunConfig(
            **{n: v for n, v in values.items() if n not in _NEUTRAL or v != _NEUTRAL[n]}
        )

    def with_values(self, **changes: Any) -> RunConfig:
        """A changed copy. Setting epochs clears steps, and the reverse."""
        if changes.get("epochs") is not None or changes.get("steps") is not None:
            changes = {"epochs": None, "steps": None} | changes
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, as plain JSON values."""
        values = {name: value for name in FIELDS if (value := getattr(self, name)) is not None}
        values |= {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        return values | {"settings": dict(self.settings)}

    @classmethod
    def of_dataset(cls, dataset: str, data: str | None = None, **fields: Any) -> RunConfig:
        """For asking a dataset about itself. It has ERM, since every dataset takes that."""
        return cls(dataset=dataset, data=data, method="erm", **fields)

    @classmethod
    def of_task(cls, values: Mapping[str, Any]) -> RunConfig:
        """The same, from those of these fields that say what the data is."""
        names = (*DATA_FIELDS, *OPTIONS)
        fields = {
            name: values[name]
            for name in names
            if name in values and name not in ("second_betas", "whole_split")
        }
        return cls.of_dataset(values.get("dataset", cls.dataset), **fields)

    @classmethod
    def from_record(cls, values: Mapping[str, Any]) -> RunConfig:
        """A stored config. Names are not looked up: its method may be a plugin that is gone."""
        config = object.__new__(cls)
        known = {name: values[name] for name in FIELDS if name in values}
        known.setdefault("settings", {})
        for name, value in known.items():
            if not isinstance(value, _STORED_TYPES[name]):
                raise InputError(f"{name} has the wrong type: {checks.shown(value)}")
            if name in _RANGED:
                _check_stored(name, tuple(value) if isinstance(value, list) else value)
        if not all(isinstance(value, Value) for value in known["settings"].values()):
            raise InputError(f"settings has the wrong type: {checks.shown(known['settings'])}")
        for name in known.keys() & {"train_betas", "second_betas"}:
            known[name] = tuple(map(float, known[name]))
        if "drop" in known:
            known["drop"] = tuple(known["drop"])
        vars(config).update(known)
        return config


@lru_cache(maxsize=1024, typed=True)
def _check_stored(name: str, value: Hashable) -> None:
    """Cached, because a listing meets the same values in thousands of runs."""
    _FIELD_CHECKS[name](name, value)


def _betas(name: str, values: object) -> tuple[float, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list such as [0.1, 0.2]; got {checks.shown(values)}.")
    betas = tuple(checks.number("Each training β", beta, 0, 1) for beta in values)
    if not 1 <= len(betas) <= MAX_ENVIRONMENTS:
        raise InputError(f"Give 1 to {MAX_ENVIRONMENTS} training β values; got {len(betas)}.")
    return betas


def _batch_size(name: str, value: object) -> BatchSize:
    if value == "full":
        return "full"
    return checks.whole(f'{name}, unless it is "full",', value, 1, MAX_BATCH_SIZE)


def _text(name: str, value: object) -> str:
    if isinstance(value, str) and value:
        return value
    raise InputError(f"{name} must be a name; got {checks.shown(value)}.")


def _columns(name: str, values: object) -> tuple[str, ...] | None:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(sorted({_text(f"Each column to {name}", value) for value in listed})) or None


def _domain(name: str, value: object) -> str:
    """Domains may be numbered."""
    is_number = isinstance(value, Integral) and not isinstance(value, bool)
    return str(value) if is_number else _text(name, value)


def _path(name: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else _text(name, value)
    return str(Path(text).expanduser().absolute())


# Stored runs must pass these too, so a range may widen but never narrow.
_FIELD_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "dataset": lambda _, value: datasets.get(value).name,
    "method": lambda _, value: methods.get(value).name,
    "preset": partial(checks.choice, allowed=presets.PRESETS),
    "recipe": lambda _, value: recipes.get(value).name,
    "seed": partial(checks.whole, low=0, high=MAX_SEED),
    "data": _path,
    "encoding": _text,
    **dict.fromkeys(("sheet", "label", "attribute", "environment", "split", "levels"), _text),
    **dict.fromkeys(("skip_incomplete", "whole_split", "augment"), checks.switch),
    "drop": _columns,
    "train_betas": _betas,
    "second_betas": _betas,
    "label_noise": partial(checks.number, low=0, high=0.5),
    "held_out": _domain,
    "environment_size": partial(checks.whole, low=2, high=MAX_BATCH_SIZE),
    "network": _text,
    "backbone": lambda _, value: backbones.checked(value),
    "hidden": partial(checks.whole, low=1, high=MAX_HIDDEN),
    "batch_size": _batch_size,
    "epochs": partial(checks.whole, low=1, high=MAX_EPOCHS),
    "steps": partial(checks.whole, low=1, high=MAX_STEPS),
    "lr": partial(checks.number, low=1e-12, high=1e30),
    "schedule": partial(checks.choice, allowed=SCHEDULES),
    "l2": partial(checks.number, low=0, high=1e3),
    "penalty_weight": partial(checks.number, low=0, high=1e30),
    "warmup": partial(checks.number, low=0, high=1),
    "estimator": partial(checks.choice, allowed=ESTIMATORS),
    "rescale_loss": checks.switch,
    "loss_gain": partial(checks.number, low=1e-6, high=1e6),
    "reset_optimiser": checks.switch,
    "selection": partial(checks.choice, allowed=SELECTIONS),
    "precision": partial(checks.choice, allowed=PRECISIONS),
}

FIELDS = tuple(entry.name for entry in dataclasses.fields(RunConfig))
_OPTIONAL = {entry.name for entry in dataclasses.fields(RunConfig) if entry.default is None}

# Each field's type in JSON, by the start of its annotation.
_JSON_TYPES: dict[str, type | tuple[type, ...]] = {
    "str": str,
    "int": int,
    "float": (int, float),
    "bool": bool,
    "BatchSize": (int, str),
    "tuple": list,
    "Mapping": dict,
}
_STORED_TYPES = {
    entry.name: _JSON_TYPES[re.split(r"\W", str(entry.type))[0]]
    for entry in dataclasses.fields(RunConfig)
}
_RANGED = {name for name, kind in _STORED_TYPES.items() if kind not in (str, dict)}
