"""A model's score part of the way through training."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from irm_core.common import checks
from irm_core.scores.evaluation import Score, score_from_dict

MAX_STEPS = 2_000_000


@dataclass(frozen=True)
class Checkpoint:
    """The model after `step` steps, with the risks and the penalty of that step's batch."""

    step: int
    score: Score
    risks: tuple[float, ...] = ()
    penalty: float | None = None
    probes: bytes = b""
    """For each of the dataset's probes, the model's chance of label 1, in 256ths."""

    def to_dict(self) -> dict[str, Any]:
        values = vars(self) | {"score": self.score.to_dict(), "probes": self.probes.hex()}
        return {name: value for name, value in values.items() if value != ""}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], *, has_betas: bool) -> Checkpoint:
        finite = partial(checks.number, low=-sys.float_info.max, high=sys.float_info.max)
        return cls(
            checks.whole("step", values["step"], 0, MAX_STEPS),
            score_from_dict(values["score"], has_betas=has_betas),
            tuple(finite("Each risk", risk) for risk in values["risks"]),
            None if values["penalty"] is None else finite("penalty", values["penalty"]),
            bytes.fromhex(values.get("probes", "")),
        )
