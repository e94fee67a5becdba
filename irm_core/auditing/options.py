"""How to read a table of predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from irm_core.common import InputError, checks

USUAL_NAMES = {
    "label": ("label", "y_true", "true_label", "target", "y"),
    "prediction": ("prediction", "y_pred", "pred", "predicted", "probability", "prob"),
    "attribute": ("attribute", "spurious"),
    "environment": ("environment", "env", "domain"),
}
"""For each role, the column names that need no mapping, in order of preference."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What is left as None is worked out from the table."""

    label: str | None = None
    prediction: str | None = None
    attribute: str | None = None
    environment: str | None = None
    pairing: Mapping[Any, Any] | None = None
    positive: object = None
    threshold: float | None = None
    label_noise: float | None = None
    held_out: object = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in (*USUAL_NAMES, "sheet", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a name; got {checks.shown(value)}.")
        if self.attribute is not None and self.environment is not None:
            raise InputError("Give an attribute column or an environment column, not both.")
        if not isinstance(self.pairing, Mapping | None):
            raise InputError(
                f"pairing must map labels to attribute values; got {checks.shown(self.pairing)}."
            )
        if self.threshold is not None:
            checks.number("The threshold", self.threshold, -1e30, 1e30)
        if self.label_noise is not None:
            checks.number("The label noise", self.label_noise, 0, 0.5)

    def names_for(self, role: str) -> tuple[str, ...]:
        given = getattr(self, role)
        return USUAL_NAMES[role] if given is None else (given,)

    def expected_columns(self) -> list[str]:
        return [name for role in USUAL_NAMES for name in self.names_for(role)]
