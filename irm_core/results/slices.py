"""Runs laid out along swept settings. A place holds one group, so nothing unlike is averaged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from irm_core.common import InputError
from irm_core.config import BETA_FIELDS, RunConfig
from irm_core.methods import recipes
from irm_core.results import naming
from irm_core.results.glossary import FIELD_TITLES
from irm_core.results.groups import SeedGroup

# A curve over these would join unrelated things.
_NOT_AXES = ("method", "seed", "dataset", "held_out")


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, name: str, configs: Iterable[RunConfig]) -> Axis:
        return cls.along(name, (value_of(config, name) for config in configs))

    @classmethod
    def along(cls, name: str, found: Iterable[Any]) -> Axis:
        """Numbers in rising order, or sets of β by their distance; then words, as they come."""
        values = [value for value in dict.fromkeys(found) if value is not None]
        numbers = sorted((value for value in values if not isinstance(value, str)), key=_rank)
        return cls(name, (*numbers, *(value for value in values if isinstance(value, str))))

    @classmethod
    def swept(cls, name: str, configs: Iterable[RunConfig]) -> Axis:
        if not (axis := cls.of(name, configs)).values:
            raise InputError(f"None of these methods uses the {axis.title.lower()}.")
        return axis

    @property
    def title(self) -> str:
        return (
            f"Distance in {title_of(self.name).lower()}" if self._of_sets else title_of(self.name)
        )

    @property
    def _of_sets(self) -> bool:
        return self.name in BETA_FIELDS

    @property
    def texts(self) -> list[str]:
        if self.name == "recipe":
            return [recipes.RECIPES[v].title if v in recipes.RECIPES else v for v in self.values]
        if self._of_sets:
            return [f"{distance(own):g} ({naming.number_text(own)})" for own in self.values]
        return [naming.number_text(value) for value in self.values]


@dataclass(frozen=True)
class Slice:
    """Groups that differ only along the axes. A setting that their method lacks is None."""

    label: str
    method: str
    groups: dict[tuple[Any, ...], SeedGroup] = field(default_factory=dict)


def distance(betas: Sequence[float]) -> float:
    """How far apart the two most different environments are."""
    return round(max(betas) - min(betas), 10)


def _rank(value: Any) -> Any:
    return (distance(value), value) if isinstance(value, tuple) else value


def title_of(name: str) -> str:
    return FIELD_TITLES.get(name) or name.replace("_", " ").capitalize()


def value_of(config: RunConfig, name: str) -> Any:
    return config.settings.get(name, getattr(config, name, None))


def varied(groups: Sequence[SeedGroup]) -> list[str]:
    """The settings that differ between groups of one method, and so can be an axis."""
    values: dict[tuple[str, str], set[Any]] = {}
    for group in groups:
        for name, value in naming.flat_values(group.config).items():
            if name not in _NOT_AXES:
                own = tuple(value) if isinstance(value, list) else value
                values.setdefault((group.config.method, name), set()).add(own)
    names = list(dict.fromkeys(name for (_, name), found in values.items() if len(found) > 1))
    if not {"train_betas", "batch_size"} & set(names):
        return names
    # Defaults that merely followed one of these two are no axes of their own.
    chosen = {name for group in groups for name in naming.chosen_values(group.config)}
    return [name for name in names if name in chosen]


def slices(groups: Sequence[SeedGroup], names: Sequence[str]) -> list[Slice]:
    found: dict[tuple[Any, ...], Slice] = {}
    labels = naming.labels([group.config for group in groups], leave_out=names)
    for group, label in zip(groups, labels, strict=True):
        # Other code or other data make another slice, even under the same settings.
        key = (label, repr(sorted(group.runs[0].revisions.items())))
        place = tuple(value_of(group.config, name) for name in names)
        if key in found and place in found[key].groups:
            key = (label, group.key)
        if key not in found:
            taken = any(other.label == label for other in found.values())
            found[key] = Slice(label + f" · version {group.key[:4]}" * taken, group.config.method)
        found[key].groups[place] = group
    return list(found.values())
