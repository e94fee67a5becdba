"""IRM Lab: train invariant risk minimisation methods and see whether their invariance holds."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from irm_core.common import __version__ as __version__

if TYPE_CHECKING:
    from irm_core.api import *  # noqa: F403
else:
    # Imported on first use, so that a command, such as the dashboard's, waits only for its parts.
    def __getattr__(name: str) -> object:
        if name.isidentifier() and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        if hasattr(api := import_module("irm_core.api"), name):
            return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
