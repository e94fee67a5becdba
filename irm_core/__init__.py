"""IRM Lab: train invariant risk minimisation methods and see whether their invariance holds."""

__version__ = "0.1.0"

from irm_core.auditing import Audit, audit
from irm_core.config import RunConfig
from irm_core.errors import InputError
from irm_core.methods import Method, register
from irm_core.plugins import load_plugin
from irm_core.run import Run
from irm_core.runner import train
from irm_core.settings import Range, Setting
from irm_core.store import Store

__all__ = [
    "Audit",
    "InputError",
    "Method",
    "Range",
    "Run",
    "RunConfig",
    "Setting",
    "Store",
    "audit",
    "load_plugin",
    "register",
    "train",
]
