"""The names that `irm_core` itself offers."""

from irm_core import penalties
from irm_core.auditing import Audit, audit
from irm_core.auditing.explaining import explain
from irm_core.auditing.stressing import stress
from irm_core.common import InputError
from irm_core.common.settings import Range, Setting
from irm_core.config import RunConfig
from irm_core.config.plugins import load_plugin
from irm_core.datasets.table import from_arrays
from irm_core.experiments.comparing import compare
from irm_core.experiments.comparison import Comparison
from irm_core.methods import Method, register
from irm_core.models.kinds import register_network
from irm_core.runs import Run, Store
from irm_core.training.checkup import doctor
from irm_core.training.runner import train

__all__ = [
    "Audit",
    "Comparison",
    "InputError",
    "Method",
    "Range",
    "Run",
    "RunConfig",
    "Setting",
    "Store",
    "audit",
    "compare",
    "doctor",
    "explain",
    "from_arrays",
    "load_plugin",
    "penalties",
    "register",
    "register_network",
    "stress",
    "train",
]
