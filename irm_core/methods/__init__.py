"""The registry of methods. Listing and describing them does not import torch."""

from functools import cache
from typing import TypeVar

from irm_core.code_hash import watch
from irm_core.common import InputError, checks, describe
from irm_core.common.registry import Registry
from irm_core.methods.base import EarlierPhase, Method, Objective, ParameterGroup, Step
from irm_core.methods.baselines import BASELINES, Baseline
from irm_core.methods.birm import Birm
from irm_core.methods.bloc_irm import BlocIrm
from irm_core.methods.coral import Coral
from irm_core.methods.dfr import Dfr
from irm_core.methods.eqrm import Eqrm
from irm_core.methods.erm import Erm
from irm_core.methods.fishr import Fishr
from irm_core.methods.grayscale import Grayscale
from irm_core.methods.groupdro import GroupDro
from irm_core.methods.irm_game import IrmGame
from irm_core.methods.irmv0 import IrmV0
from irm_core.methods.irmv1 import IrmV1
from irm_core.methods.jtt import Jtt
from irm_core.methods.needs import Need, in_order
from irm_core.methods.rebalance import Rebalance
from irm_core.methods.reweight import Reweight
from irm_core.methods.rex import Rex
from irm_core.methods.sparse_irm import SparseIrm
from irm_core.methods.xrm import Xrm

__all__ = [
    "BUILT_IN",
    "ORIGINAL",
    "EarlierPhase",
    "Method",
    "Need",
    "Objective",
    "ParameterGroup",
    "Step",
    "available",
    "get",
    "register",
    "title_of",
]

ENTRY_POINT_GROUP = "irm_lab.methods"

METHODS: Registry[type[Method]] = Registry(
    "method",
    *(Erm, Grayscale, IrmV1, IrmV0, IrmGame, Rex, Birm, SparseIrm, Fishr, BlocIrm),
    *(GroupDro, Rebalance),
    newer=(Xrm, Jtt, Dfr, Reweight, Eqrm, Coral),
)
BUILT_IN = METHODS.built_in
ORIGINAL = METHODS.reserved
"""The first twelve. The paper's records and the shipped runs cover these."""
_PLUGIN = " (plug-in)"

M = TypeVar("M", bound=type[Method])


def register(method: M) -> M:
    """Make a user's method available by its name. Use it as a class decorator."""
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"{method!r} is not a subclass of irm_core.Method.")
    try:
        in_order(method.needs or ())
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{method.__name__}.needs must be a tuple with some of {list(map(str, Need))}; "
            f"got {method.needs!r}."
        ) from error
    METHODS.add(method, method.__name__)
    # A method that extends a built-in one must not pass for it.
    own = {"title": method.name, "summary": "A user's method.", "source": "", "colour": ""}
    for attribute, value in (own | {"in_paper": False, "needs": None}).items():
        if attribute not in vars(method):
            setattr(method, attribute, value)
    if method.name in BUILT_IN and not method.title.endswith(_PLUGIN):
        method.title += _PLUGIN
    watch(method)
    return method


def available() -> dict[str, type[Method]]:
    _load_entry_points()
    return dict(METHODS)


def get(name: str) -> type[Method]:
    if not (isinstance(name, str) and name in ORIGINAL):
        _load_entry_points()
    known = with_baselines()
    return known[checks.choice("method", name, known)]


def with_baselines() -> dict[str, type[Method]]:
    """A plug-in that has a baseline's name takes its place."""
    return {**METHODS, **BASELINES, **METHODS}


def is_ours(name: str) -> bool:
    return METHODS.is_ours(name) if name in METHODS else name in BASELINES


def is_baseline(name: str) -> bool:
    return issubclass(get(name), Baseline)


def inherits(method: type[Method], attribute: str) -> bool:
    """Whether it is a plug-in that leaves this attribute as one of our classes has it."""
    owner = next(base for base in method.__mro__ if attribute in vars(base))
    return method not in BUILT_IN.values() and owner.__module__.startswith("irm_core.")


def has_running_estimator(method: type[Method]) -> bool:
    """A plug-in that overrides a penalty of ours might ignore it, so it has to opt in."""
    return method.running_estimator and not inherits(method, "running_estimator")


def behind(name: str, revision: object = None) -> type[Method] | None:
    """The method that made a run with this revision, unless it is a plug-in that is not loaded."""
    if isinstance(revision, int):  # a plug-in's is a hash
        return BUILT_IN.get(name) or BASELINES.get(name) or METHODS.get(name)
    if not revision:
        return with_baselines().get(name)
    return None if METHODS.is_ours(name) else METHODS.get(name)


def title_of(name: str, revision: object = None) -> str:
    """A stored run's revision tells a plug-in from our method of the same name."""
    method = behind(name, revision)
    return method.title if method else name + _PLUGIN * (name in BUILT_IN)


@cache
def _load_entry_points() -> None:
    import warnings
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            register(entry.load())
        except Exception as error:
            # One broken package must not take the other methods down.
            warnings.warn(f"Skipped the method {entry.value}: {describe(error)}", stacklevel=1)
