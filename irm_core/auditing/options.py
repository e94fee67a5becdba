"""How to read a table of predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from irm_core.common import InputError, checks

if TYPE_CHECKING:
    from irm_core.tables import Source

MAX_EDGES = 50


def usual_names(role: str) -> tuple[str, ...]:
    """The column names that need no option, in order of preference."""
    from irm_core.tables import roles  # it brings NumPy, which --help does without

    return {
        # Beside y_true, a column called y or class is more likely something else.
        "label": tuple(dict.fromkeys(("label", "y_true", "true_label", "target", *roles.LABEL))),
        "prediction": (*roles.PREDICTED_CLASS, *roles.SCORE),
        "attribute": tuple(dict.fromkeys(("attribute", "spurious", *roles.ATTRIBUTE))),
        "environment": roles.ENVIRONMENT,
    }[role]


ROLES = ("label", "prediction", "attribute", "environment")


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
    second_attribute: str | None = None
    scan: bool = False
    bins: Sequence[float] | None = None
    allow_missing: bool = False
    train_shares: Mapping[Any, float] | None = None
    metadata: Source | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        for name in (*ROLES, "second_attribute", "key", "sheet", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a name; got {checks.shown(value)}.")
        if self.attribute is not None and self.environment is not None:
            raise InputError("Give an attribute column or an environment column, not both.")
        if self.key is not None and self.metadata is None:
            raise InputError("A key joins the predictions to their metadata (--metadata FILE).")
        meanings = {"pairing": "labels to attribute values", "train_shares": "groups to numbers"}
        for name, meaning in meanings.items():
            if not isinstance(value := getattr(self, name), Mapping | None):
                raise InputError(f"{name} must map {meaning}; got {checks.shown(value)}.")
        for name in ("scan", "allow_missing"):
            checks.switch(name, getattr(self, name))
        if self.threshold is not None:
            checks.number("The threshold", self.threshold, -1e30, 1e30)
        if self.label_noise is not None:
            checks.number("The label noise", self.label_noise, 0, 0.5)
        if self.bins is not None:
            object.__setattr__(self, "bins", _checked_edges(self.bins))

    def names_for(self, role: str) -> tuple[str, ...]:
        given = getattr(self, role)
        return usual_names(role) if given is None else (given,)

    def expected_columns(self) -> list[str]:
        usual = [name for role in ROLES for name in self.names_for(role)]
        return [*usual, *filter(None, [self.second_attribute])]


def _checked_edges(bins: Any) -> tuple[float, ...]:
    if isinstance(bins, str) or not hasattr(bins, "__len__") or len(bins) > MAX_EDGES:
        raise InputError(
            f"The bins must be a list of up to {MAX_EDGES} edges, such as 40 and 65; "
            f"got {checks.shown(bins)}."
        )
    return tuple(sorted({checks.number("Each edge of a bin", e, -1e30, 1e30) for e in bins}))
