"""Whether a dataset can be trained on here, for `irm-lab data` and the Datasets page."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from irm_core import datasets, methods
from irm_core.common import InputError
from irm_core.config import presets
from irm_core.config.run_config import RunConfig
from irm_core.datasets.images.photographs import WHERE_TO_LOOK
from irm_core.models.backbones import weights_hash


@dataclass(frozen=True)
class Readiness:
    found: bool
    """Whether its files are there. It may still lack the pretrained weights."""
    summary: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    tuned: tuple[str, ...] = ()
    """The methods that the quick preset is tuned for."""
    untuned: tuple[str, ...] = ()
    """The others that can train on it."""
    columns: tuple[tuple[str, str], ...] = ()
    """Of a table: each column's name, and what is done with it."""

    @property
    def ready(self) -> bool:
        return not self.problem

    @property
    def state(self) -> str:
        return "ready" if self.ready else "not ready"

    @property
    def tuning(self) -> str:
        if not self.tuned:
            return "Its presets are untuned."
        if len(self.tuned) < len(self.untuned):
            titles = ", ".join(map(methods.title_of, self.tuned))
            return f"The quick preset is tuned only for {titles}."
        titles = ", ".join(map(methods.title_of, self.untuned))
        return f"The quick preset is tuned for every method{f' but {titles}' if titles else ''}."


def readiness(name: str, data: str | None = None, **fields: Any) -> Readiness:
    """`fields` say how to read it, as in a config."""
    dataset = datasets.get(name)
    config = RunConfig.of_dataset(name, data, **fields)
    try:
        contents = dataset.contents(config)
    except InputError as error:
        return Readiness(found=False, problem=str(error).removesuffix(WHERE_TO_LOOK))
    tuned = presets.tuned_methods(config)
    untuned = tuple(m for m in methods.BUILT_IN if m not in tuned and _can_train(m, config))
    found = Readiness(True, contents.summary, contents.notes, "", tuned, untuned, contents.columns)
    try:
        dataset.environment_sizes(config.resolve())
        if dataset.needs_weights(config):
            weights_hash(config.backbone)
    except InputError as error:
        return dataclasses.replace(found, problem=str(error))
    return found


def _can_train(method: str, config: RunConfig) -> bool:
    try:
        config.with_values(method=method).resolve()
    except InputError:
        return False
    return True
