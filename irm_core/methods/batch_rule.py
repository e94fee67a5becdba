"""How a method's tuned settings follow the batch size, in the adapted preset."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class BatchRule:
    """With r the batch size over the tuned one, a field or setting is multiplied by r ** power."""

    smaller: Mapping[str, float] = field(default_factory=lambda: {"lr": 0.5})
    """The powers for r under 1. With the root of r, Adam's noise stays about the same."""
    larger: Mapping[str, float] = field(default_factory=dict)
    window: float = 1.0
    """The running average spans this many tuned batches. At 1 the penalty keeps its tuned bias."""
