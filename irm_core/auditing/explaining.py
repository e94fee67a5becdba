"""Which columns a model relies on, and whose link to the label differs between environments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from irm_core.auditing.column_findings import headline
from irm_core.common import InputError
from irm_core.runs import Run
from irm_core.runs.store import stored_run

if TYPE_CHECKING:
    from pandas import DataFrame


def explain(
    model: Any,
    table: Any = None,
    *,
    label: str | None = None,
    environment: str | None = None,
    unit: str | None = None,
) -> DataFrame:
    """A row for each column, with its `reliance`, `unstable`, `p_value` and `note`.

    `model` is a stored run on a table, or its id. With a `table` of rows that it was not trained
    on, it is anything whose `predict` takes a DataFrame. The answer is in `attrs["headline"]`.
    """
    import pandas as pd

    from irm_core.auditing import reliance

    model = stored_run(model) if isinstance(model, str) else model
    if table is not None:
        records = reliance.of_model(model, table, label, environment, unit)
    elif not isinstance(model, Run):
        raise InputError("Give a table too: explain(model, table, label=…, environment=…).")
    elif label or environment or unit:
        raise InputError("A run knows its own columns. To name others, give a table too.")
    else:
        records = reliance.of_run(model)
    found = pd.DataFrame(records).astype({"p_value": float})
    found.attrs["headline"] = headline(records)
    return found
