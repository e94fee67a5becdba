"""What every package may use. It knows nothing of IRM."""

from irm_core.common.errors import InputError, IrmLabError, describe

__all__ = ["InputError", "IrmLabError", "describe"]
__version__ = "0.1.0"
