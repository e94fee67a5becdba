"""What can be known before training: whether a dataset is ready, and whether a run suits it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irm_core import datasets, methods
from irm_core.common import InputError
from irm_core.config import presets
from irm_core.config.run_config import RunConfig
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.datasets.images.photographs import WHERE_TO_LOOK
from irm_core.methods.plan import Plan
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


def plan_of(config: RunConfig) -> Plan:
    """The plan of a resolved config. It refuses a run that would fail, and loads no data."""
    dataset, method = datasets.get(config.dataset), methods.get(config.method)
    sizes, network = dataset.environment_sizes(config), dataset.network_of(config)
    check_environments(method, config, sizes)
    if network.body == "none" and method.trains_body_apart(config):
        raise without_weights(config)
    if network.name == "resnet18" and sum(batch_sizes(config)) < 2:
        raise InputError(
            "resnet18 has batch norm, which needs at least 2 images in a step; got 1. Use a "
            "larger batch (--batch-size)."
        )
    return Plan.of(config, max(sizes))


def batch_sizes(config: RunConfig) -> list[int]:
    """How many examples each training environment gives to a step."""
    sizes, most = datasets.get(config.dataset).environment_sizes(config), config.batch_size
    return [min(size, most) for size in sizes] if isinstance(most, int) else sizes


def check_environments(
    method: type[methods.Method], config: RunConfig, sizes: Sequence[int]
) -> None:
    if method.compares_environments(config) and len(sizes) < method.min_environments:
        detail = remedy = ""
        if config.held_out not in (None, NO_DOMAIN):
            dataset, on_all = datasets.get(config.dataset), config.with_values(held_out=NO_DOMAIN)
            detail = f", with one of {len(dataset.domains(config))} held out"
            if len(dataset.environment_sizes(on_all)) >= method.min_environments:
                remedy = ", or train one model on all of them (--held-out none)"
        method.check_environments(len(sizes), detail, remedy)
    if min(sizes) < (least := method.min_batch_size(config)):
        raise InputError(
            f"{method.name} needs at least {least} examples in each training environment; the "
            f"smallest has {min(sizes)}. Give it more, or choose another method, such as ERM."
        )


def without_weights(config: RunConfig) -> InputError:
    return InputError(
        f"{config.method} trains the network's body apart from its head, and {config.network} "
        "has no weights to train. Choose a network with a hidden layer, or another method."
    )
