"""The curve, figures and verdict of any model, from its predictions. See docs/audit.md."""

from __future__ import annotations

import inspect
import sys
from typing import TYPE_CHECKING, Any

from irm_core.auditing.options import Options
from irm_core.auditing.result import Audit
from irm_core.common import InputError, checks
from irm_core.config import RunConfig
from irm_core.progress import Observer, ignore

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from irm_core.runs import Run
    from irm_core.tables import Source

__all__ = ["Audit", "Options", "audit", "audit_each", "predictions"]


def audit(
    subject: Source | Run | nn.Module,
    *,
    dataset: str | RunConfig | None = None,
    observer: Observer = ignore,
    **options: Any,
) -> Audit:
    """Audit a table of predictions (a path or a DataFrame), or a PyTorch model on a dataset.

    `label`, `prediction`, `attribute` and `environment` name the table's columns. `pairing` maps
    each label to the attribute value that agrees with it. A prediction that is a probability is
    that of the class `positive`, which is the answer above `threshold`.

    `scan` ranks the other columns by how clearly accuracy depends on them. `bins` holds the edges
    for a column of numbers. `train_shares` maps (label, group) to its share of the training rows.
    `metadata` is a second table with the labels and attributes, joined by `key` or by row.
    Rows with one value in the column `unit` are one person or case.

    `images` is the folder of the table's pictures, which are then scanned too. A stored run can
    take the place of both. `ask` maps a name to rival descriptions of a picture, and `describe`
    asks our own questions. `observer` is told how far the scan has come.
    """
    checked = Options(**options)
    if "torch" in sys.modules and isinstance(subject, sys.modules["torch"].nn.Module):
        from irm_core.auditing.models import audit_model

        if checked.metadata is not None or checked != Options():
            raise InputError(
                "A model's audit takes only a dataset. To set its label noise or its held-out "
                "domain, give dataset=RunConfig(...)."
            )
        return audit_model(subject, dataset)
    if dataset is not None:
        raise InputError("A dataset is for auditing a PyTorch model; a table brings its own rows.")
    from irm_core.auditing.from_table import audit_parts

    column, found = audit_parts(subject, None, checked, observer)  # type: ignore[arg-type]
    if column:
        raise InputError(
            f"The table holds {len(found)} results, by its column {checks.shown(column)}, and they "
            f"are never pooled. Call audit_each(table, {checks.shown(column)}), or give one's rows."
        )
    return found[""]


# So that help() and notebooks list the options.
*_own, _ = inspect.signature(audit).parameters.values()
vars(audit)["__signature__"] = inspect.signature(audit).replace(
    parameters=[*_own, *inspect.signature(Options).parameters.values()]
)


def audit_each(table: Source, column: str, **options: Any) -> dict[str, Audit]:
    """An audit for each value of a column, such as a model's name. The options are `audit`'s."""
    from irm_core.auditing.from_table import audit_parts

    return audit_parts(table, column, Options(**options))[1]


def predictions(model: nn.Module, dataset: str | RunConfig | None = None) -> pd.DataFrame:
    """A model's answers on a dataset's test images, as a table that `audit` takes."""
    from irm_core.auditing.models import predictions_of

    return predictions_of(model, dataset)
