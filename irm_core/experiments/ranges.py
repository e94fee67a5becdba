"""Our methods' search ranges were chosen on Colored-MNIST. Elsewhere they follow the defaults."""

from collections.abc import Mapping

from irm_core import datasets, methods
from irm_core.common.settings import Range, Search, rounded
from irm_core.config import RunConfig

CHOSEN_ON = "colored-mnist"
# How many times smaller or larger than its default a field may be.
FACTORS = {"lr": 3.0, "l2": 10.0, "penalty_weight": 100.0, "loss_gain": 3.0}
WARMUP_REACH = 0.25


def of_method(config: RunConfig) -> Mapping[str, Search]:
    """The ranges of the config fields that its method searches."""
    method = methods.get(config.method)
    if not are_centred(config):
        return method.search
    defaults = config.resolve()
    return {
        name: _around(name, getattr(defaults, name)) or search
        for name, search in method.search.items()
    }


def are_centred(config: RunConfig) -> bool:
    dataset = datasets.get(config.dataset)
    is_usual = config.network in (None, dataset.networks[0])
    suit_it = is_usual and CHOSEN_ON in (dataset.name, dataset.borrows_presets_of)
    return are_ours(methods.get(config.method)) and not suit_it


def are_ours(method: type[methods.Method]) -> bool:
    """Ranges that a plug-in declares itself stay as they are."""
    return methods.METHODS.is_ours(method.name) or methods.inherits(method, "search")


def _around(name: str, default: float | None) -> Range | None:
    """None if there is no scale to go by, as for an L2 weight of 0."""
    if name == "warmup" and default is not None:
        low, high = max(default - WARMUP_REACH, 0), min(default + WARMUP_REACH, 1)
        return Range(rounded(low), rounded(high), log=False)
    if name in FACTORS and default:
        return Range(rounded(default / FACTORS[name]), rounded(default * FACTORS[name]))
    return None
