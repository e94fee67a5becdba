"""Configs in words: phrases for their settings, and labels that name only what differs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from irm_core import datasets, methods
from irm_core.common import IrmLabError, plurals
from irm_core.common.text import shortened
from irm_core.config import DATA_FIELDS, RunConfig
from irm_core.config.presets import ADAPTED
from irm_core.config.run_config import DATASET_OPTIONS
from irm_core.methods import recipes
from irm_core.runs.run import identifying_values

# What is being learned. Methods can be compared when these are equal.
TASK_FIELDS = ("dataset", "train_betas", "label_noise", "held_out", *DATASET_OPTIONS)
CHOSEN_FIELDS = (*TASK_FIELDS, "preset", "recipe", "backbone", "augment")

_PHRASES = {
    "train_betas": "train β {}",
    "held_out": "{} held out",
    "hidden": "width {}",
    "batch_size": "batch {}",
    "penalty_weight": "weight {}",
    "warmup": "warm-up {}",
    "l2": "L2 {}",
    "estimator": "{} estimator",
    "selection": "{} selection",
    "precision": "{}",
    "network": "{}",
    "backbone": "{}",
    "second_betas": "second β {}",
    "drop": "without {}",
}


def task_of(config: RunConfig) -> tuple[Any, ...]:
    return tuple(getattr(config, name) for name in TASK_FIELDS)


def data_names(configs: Iterable[RunConfig]) -> dict[str, str]:
    """For each path to data, as little of its end as tells it from the others."""
    paths = {path: PurePath(path).parts for path in dict.fromkeys(c.data for c in configs) if path}
    names = {}
    for path, parts in paths.items():
        others = [other for other in paths.values() if other != parts]
        lengths = range(1, len(parts) + 1)
        length = next((n for n in lengths if all(o[-n:] != parts[-n:] for o in others)), len(parts))
        names[path] = PurePath(*parts[-length:]).as_posix()
    return names


def dataset_titles(configs: Sequence[RunConfig]) -> list[str]:
    """For a list of runs, such as "Image folder (birds)"."""
    names = data_names(configs)
    return [
        phrase("dataset", config.dataset) + (f" ({names[config.data]})" if config.data else "")
        for config in configs
    ]


def flat_values(config: RunConfig) -> dict[str, Any]:
    """The fields that are set and the method's own settings, in one mapping."""
    values = identifying_values(config)
    del values["settings"]
    return {**values, **config.settings}


def _by_preset(config: RunConfig, **more: Any) -> dict[str, Any]:
    """What the config's preset gives on its task. It is empty if its plugin or data is gone."""
    names = (*TASK_FIELDS, "method", "preset", "recipe", *DATA_FIELDS)
    with contextlib.suppress(IrmLabError):
        return flat_values(RunConfig(**{n: getattr(config, n) for n in names}, **more).resolve())
    return {}


def _adapted(config: RunConfig, usual: Mapping[str, Any], **more: Any) -> dict[str, Any]:
    """The values of a resolved config that the adapted preset changed for its batch size."""
    if config.preset != ADAPTED:
        return {}
    fitted, own = _by_preset(config, batch_size=config.batch_size, **more), flat_values(config)
    names = fitted.keys() - {"batch_size"}
    return {n: v for n, v in own.items() if n in names and usual.get(n) != fitted[n] == v}


def adaptation(config: RunConfig) -> str:
    """In one line. It is empty if nothing was adapted."""
    network = {"network": config.network, "backbone": config.backbone}
    changed = _adapted(config, _by_preset(config, **network), **network)
    parts = plurals.joined(phrase(name, value) for name, value in changed.items())
    size = phrase("batch_size", config.batch_size).replace("full", "the full")
    return f"Adapted to {size}: {parts}." * bool(parts)


def departures(config: RunConfig) -> dict[str, Any]:
    """The values of a resolved config that its preset would not have given."""
    usual = _by_preset(config)
    usual = usual and usual | _adapted(config, usual)
    changed = {name: v for name, v in flat_values(config).items() if usual.get(name, v) != v}
    changed |= {name: v for name, v in config.settings.items() if usual and name not in usual}
    if config.steps is not None and "epochs" in usual and "steps" not in usual:
        changed["steps"] = config.steps
    if config.epochs is not None and "steps" in usual:
        changed["epochs"] = config.epochs
    changed.pop("seed", None)
    return changed


def chosen_values(config: RunConfig) -> dict[str, Any]:
    return {name: getattr(config, name) for name in CHOSEN_FIELDS} | departures(config)


def phrase(name: str, value: Any) -> str:
    """One setting in words, such as "batch 1,024"."""
    if name == "dataset":
        return datasets.DATASETS[value].title if value in datasets.DATASETS else str(value)
    if (name, value) == ("batch_size", "full"):
        return "full batch"
    if (name, value) == ("preset", ADAPTED):
        return ADAPTED
    if name in ("epochs", "steps"):
        return plurals.count(value, name.removesuffix("s"))
    if name == "recipe":
        return recipes.RECIPES[value].title if value in recipes.RECIPES else str(value)
    return _PHRASES.get(name, name.replace("_", " ") + " {}").format(number_text(value))


def number_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(number_text, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float) and 1e3 <= value < 1e7:
        return f"{value:,.0f}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def labels(configs: Sequence[RunConfig], *, leave_out: Iterable[str] = ()) -> list[str]:
    """A label for each config: its method, and whatever sets it apart from the others.

    Methods differ in their tuned defaults too, but those count as part of the method.
    """
    chosen = [chosen_values(config) for config in configs]
    names = dict.fromkeys(name for values in chosen for name in values if name not in leave_out)
    differing = [name for name in names if len({repr(values.get(name)) for values in chosen}) > 1]
    # At its own batch size, quick is the adapted preset.
    presets = {(own["preset"], "batch_size" in own) for own in chosen}
    if presets == {("quick", False), (ADAPTED, True)}:
        differing = [name for name in differing if name != "preset"]
    data = data_names(configs) if len({config.data for config in configs}) > 1 else {}
    texts = []
    for config in configs:
        values = flat_values(config) | {"preset": config.preset}
        shown = [name for name in differing if name in values]
        if config.selection == "oracle" and "selection" not in shown:
            shown.append("selection")
        parts = [phrase(name, values[name]) for name in shown]
        parts += [data[config.data]] if config.data in data else []
        texts.append(" · ".join([methods.title_of(config.method), *parts]))
    return texts


def short_label(label: str) -> str:
    """In at most six words, for a headline, such as "IRMv1 (batch 64)". No phrase is cut short."""
    method, *phrases = label.split(" · ")
    if not phrases:
        return shortened(method, 5)
    starts = (", ".join(phrases[:count]) for count in range(len(phrases), 0, -1))
    start = next((text for text in starts if len(text.split()) <= 4), phrases[0])
    text = shortened(start, 4)
    more = "…" * (start != ", ".join(phrases) and not text.endswith("…"))
    return f"{shortened(method, 2)} ({text}{more})"
