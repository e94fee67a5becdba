"""Stand-ins for torch and NumPy that import them on first use.

Importing torch takes seconds, and listing methods, configs and runs must wait for neither.
"""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Codes", "Floats", "NDArray", "Tensor", "np", "torch"]


class _Lazy:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(importlib.import_module(self._module), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    import torch
    from numpy.typing import NDArray
    from torch import Tensor

    Floats = NDArray[np.float64]
    Codes = NDArray[np.int64]
else:
    torch, Tensor = _Lazy("torch"), Any
    np, NDArray = _Lazy("numpy"), Any
    Floats = Codes = Any
