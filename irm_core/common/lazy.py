"""A stand-in for torch that imports it on first use.

Importing torch takes seconds, and listing methods, configs and runs must not wait for it.
"""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Tensor", "torch"]


class _LazyTorch:
    def __getattr__(self, name: str) -> Any:
        value = getattr(importlib.import_module("torch"), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import torch
    from torch import Tensor
else:
    torch, Tensor = _LazyTorch(), Any
