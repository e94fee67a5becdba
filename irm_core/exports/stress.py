"""A stress test as a table."""

from irm_core.auditing.stressing.result import Stress, StressRow
from irm_core.exports.summary import Number, Summary


def summary(title: str, own: Stress, erm: Stress | None = None) -> Summary:
    """`title` names the run. ERM's result is for the same task, so it has the same rows."""
    header = ["Shift", f"{title} %", "Change"]
    rows = [[row.title, _figure(row), _change(row, own.rows[0])] for row in own.rows]
    if erm:
        header.append("ERM %")
        rows = [[*row, _figure(other)] for row, other in zip(rows, erm.rows, strict=True)]
    note = (
        f"{own.scope} Brackets hold 95% intervals, which cover the luck of the test sample and "
        "not that of the seed. Change is in points, from no shift."
    )
    return Summary("Stress test", header, rows, note, own.headline)


def _figure(row: StressRow) -> str:
    return Number.share(row.acc, row.interval)


def _change(row: StressRow, unshifted: StressRow) -> str:
    return Number("" if row is unshifted else f"{100 * (row.acc - unshifted.acc):+z.1f}")
