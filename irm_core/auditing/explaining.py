"""Which columns a model relies on, and whose link to the label differs between environments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from irm_core.common import InputError, plurals
from irm_core.common.text import shortened
from irm_core.runs import Run
from irm_core.runs.store import stored_run
from irm_core.scores.headlines import fits
from irm_core.scores.intervals import points

if TYPE_CHECKING:
    from pandas import DataFrame

Record = dict[str, Any]

NOTE = (
    "Reliance is the accuracy lost, in points, when the column is shuffled. A column is unstable "
    "if its link to the label differs between the sites, with p under 0.05 after correcting for "
    "the number of columns. No test can see a change that only a new site brings."
)
LEAST_RELIANCE = 0.01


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


def headline(records: Sequence[Record]) -> str:
    """Of columns in order of reliance."""
    for most, words in ((3, 3), (1, 3), (1, 1)):  # users' names give way first
        if fits(text := _sentence(records, most, words)):
            break
    return text


def _sentence(records: Sequence[Record], most: int, words: int) -> str:
    def listed(own: Sequence[Record]) -> str:
        return plurals.joined((shortened(record["column"], words) for record in own), most)

    unstable = [record for record in records if record["unstable"]]
    if used := [record for record in unstable if record["reliance"] >= LEAST_RELIANCE]:
        return (
            f"The model relies on {listed(used)} ({points(used[0]['reliance'])} points"
            f"{' at most' * (len(used) > 1)}), whose link to the label differs between sites."
        )
    first = records[0]
    text = f"The model relies most on {listed([first])} ({points(first['reliance'])} points)"
    if first["reliance"] < LEAST_RELIANCE:
        text = "The model relies on no single column"
    if unstable:
        return f"{text}, and does without {listed(unstable)}, whose link differs between sites."
    if all(record["p_value"] is None for record in records):
        return f"{text}, and no column could be tested between sites."
    return f"{text}, and no column's link to the label clearly differs between sites."
