"""The curve, figures and verdict of any model, from its predictions. See docs/audit.md."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from irm_core.auditing.options import Options
from irm_core.auditing.result import Audit
from irm_core.common import InputError
from irm_core.config import RunConfig

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from irm_core.tables import Source

__all__ = ["Audit", "Options", "audit", "audit_each", "predictions"]


def audit(
    subject: Source | nn.Module,
    *,
    dataset: str | RunConfig | None = None,
    label: str | None = None,
    prediction: str | None = None,
    attribute: str | None = None,
    environment: str | None = None,
    pairing: Mapping[Any, Any] | None = None,
    positive: object = None,
    threshold: float | None = None,
    label_noise: float | None = None,
    held_out: object = None,
    sheet: str | None = None,
    encoding: str | None = None,
    second_attribute: str | None = None,
    scan: bool = False,
    bins: Sequence[float] | None = None,
    allow_missing: bool = False,
    train_shares: Mapping[Any, float] | None = None,
    metadata: Source | None = None,
    key: str | None = None,
) -> Audit:
    """Audit a table of predictions (a path or a DataFrame), or a PyTorch model on a dataset.

    `label`, `prediction`, `attribute` and `environment` name the table's columns. `pairing` maps
    each label to the attribute value that agrees with it. A prediction that is a probability is
    that of the class `positive`, which is the answer above `threshold`.

    `scan` ranks the other columns by how clearly accuracy depends on them. `bins` holds the edges
    for a column of numbers. `train_shares` maps (label, group) to its share of the training rows.
    `metadata` is a second table with the labels and attributes, joined by `key` or by row.
    """
    given = locals()
    options = Options(**{name: given[name] for name in Options.__annotations__})
    if "torch" in sys.modules and isinstance(subject, sys.modules["torch"].nn.Module):
        from irm_core.auditing.models import audit_model

        if metadata is not None or options != Options():
            raise InputError(
                "A model's audit takes only a dataset. To set its label noise or its held-out "
                "domain, give dataset=RunConfig(...)."
            )
        return audit_model(subject, dataset)
    if dataset is not None:
        raise InputError("A dataset is for auditing a PyTorch model; a table brings its own rows.")
    from irm_core.auditing.from_table import audit_table

    return audit_table(subject, options)  # type: ignore[arg-type]


def audit_each(table: Source, column: str, **options: Any) -> dict[str, Audit]:
    """An audit for each value of a column, such as a model's name. The options are `audit`'s."""
    from irm_core.auditing.from_table import audit_parts

    return audit_parts(table, column, Options(**options))


def predictions(model: nn.Module, dataset: str | RunConfig | None = None) -> pd.DataFrame:
    """A model's answers on a dataset's test images, as a table that `audit` takes."""
    from irm_core.auditing.models import predictions_of

    return predictions_of(model, dataset)
