"""Random generators for a run. Torch's global one is shared by all threads, so it is never used."""

from __future__ import annotations

import hashlib

from irm_core.common.lazy import torch


def generator(seed: int, purpose: str, device: torch.device | None = None) -> torch.Generator:
    """An independent stream for each purpose, so that one seed gives every method the same data."""
    digest = hashlib.sha256(f"{seed}/{purpose}".encode()).digest()
    kind = "cpu" if device is None or device.type == "meta" else device
    return torch.Generator(kind).manual_seed(int.from_bytes(digest[:7], "big"))
