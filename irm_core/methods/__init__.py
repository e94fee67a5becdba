"""The registry of methods. Listing and describing them does not import torch."""

from functools import cache
from typing import TypeVar

from irm_core.common import InputError, describe
from irm_core.common.registry import Registry
from irm_core.common.source import source_hash
from irm_core.methods.base import Method, Objective, ParameterGroup, Step
from irm_core.methods.birm import Birm
from irm_core.methods.bloc_irm import BlocIrm
from irm_core.methods.erm import Erm
from irm_core.methods.fishr import Fishr
from irm_core.methods.grayscale import Grayscale
from irm_core.methods.groupdro import GroupDro
from irm_core.methods.irm_game import IrmGame
from irm_core.methods.irmv0 import IrmV0
from irm_core.methods.irmv1 import IrmV1
from irm_core.methods.rebalance import Rebalance
from irm_core.methods.rex import Rex
from irm_core.methods.sparse_irm import SparseIrm

__all__ = [
    "BUILT_IN",
    "Method",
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
)
BUILT_IN = METHODS.built_in

M = TypeVar("M", bound=type[Method])


def register(method: M) -> M:
    """Make a user's method available by its name. Use it as a class decorator."""
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"{method!r} is not a subclass of irm_core.Method.")
    METHODS.add(method, method.__name__)
    # A method that extends a built-in one must not pass for it.
    own = {"title": method.name, "summary": "A user's method.", "source": "", "colour": ""}
    for attribute, value in (own | {"in_paper": False}).items():
        if attribute not in vars(method):
            setattr(method, attribute, value)
    method.revision = source_hash(method)
    return method


def available() -> dict[str, type[Method]]:
    _load_entry_points()
    return dict(METHODS)


def get(name: str) -> type[Method]:
    if not (isinstance(name, str) and name in METHODS):
        _load_entry_points()
    return METHODS.named(name)


def title_of(name: str) -> str:
    """Also for stored runs of a plugin that is not loaded."""
    return METHODS[name].title if name in METHODS else name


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
