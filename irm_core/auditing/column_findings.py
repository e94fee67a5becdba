"""What is said of a model's columns. Pages can import it without torch."""

from collections.abc import Sequence
from typing import Any

from irm_core.common import plurals
from irm_core.common.text import shortened
from irm_core.datasets.table import TableDataset
from irm_core.runs import Run
from irm_core.scores.headlines import first_fitting
from irm_core.scores.intervals import points

Record = dict[str, Any]

NOTE = (
    "Reliance is the accuracy lost, in points, when the column is shuffled. A column is unstable "
    "if its link to the label differs between the sites, with p under 0.05 after correcting for "
    "the number of columns. No test can see a change that only a new site brings."
)
LEAST_RELIANCE = 0.01


def has_columns(run: Run) -> bool:
    return (
        run.config.dataset == TableDataset.name
        and len(run.architecture.get("input_shape", ())) == 1
    )


def headline(records: Sequence[Record]) -> str:
    """Of columns in order of reliance."""
    return first_fitting(_sentence(records, *room) for room in ((3, 3), (1, 3), (1, 1)))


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
