"""Whether a dataset can be trained on here, for `irm-lab data` and the Datasets page."""

import dataclasses
from dataclasses import dataclass

from irm_core import datasets, methods, presets
from irm_core.config import RunConfig
from irm_core.datasets.photographs import WHERE_TO_LOOK
from irm_core.errors import InputError


@dataclass(frozen=True)
class Readiness:
    found: bool
    """Whether its files are there. It may still lack the pretrained weights."""
    summary: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    tuned: tuple[str, ...] = ()
    """The methods that the quick preset is tuned for."""

    @property
    def ready(self) -> bool:
        return not self.problem

    @property
    def state(self) -> str:
        return "ready" if self.ready else "not ready"

    @property
    def tuning(self) -> str:
        if len(self.tuned) == len(methods.BUILT_IN):
            return "The quick preset is tuned for every method."
        if not self.tuned:
            return "Its presets are untuned."
        titles = ", ".join(map(methods.title_of, self.tuned))
        return f"The quick preset is tuned for {titles}, and untuned for the other methods."


def readiness(name: str, data: str | None = None) -> Readiness:
    dataset = datasets.get(name)
    config = RunConfig.of_dataset(name, data)
    try:
        contents = dataset.contents(config)
    except InputError as error:
        return Readiness(found=False, problem=str(error).removesuffix(WHERE_TO_LOOK))
    found = Readiness(True, contents.summary, contents.notes, tuned=presets.tuned_methods(config))
    try:
        dataset.environment_sizes(config.resolve())
        dataset.fingerprint(config)
    except InputError as error:
        return dataclasses.replace(found, problem=str(error))
    return found
