"""A model's columns, with their reliance and stability, as a table."""

from collections.abc import Sequence

from irm_core.auditing import column_findings
from irm_core.exports.summary import Number, Summary


def summary(records: Sequence[column_findings.Record]) -> Summary:
    rows = [
        [own["column"], Number.share(own["reliance"]), _stability(own), own["note"]]
        for own in records
    ]
    header = ["Column", "Reliance", "Between sites", "Note"]
    return Summary("Columns", header, rows, column_findings.NOTE, column_findings.headline(records))


def _stability(record: column_findings.Record) -> str:
    if (p_value := record["p_value"]) is None:
        return "not tested"
    if not record["unstable"]:
        return "no change found"
    return "unstable (p < 0.001)" if p_value < 0.001 else f"unstable (p = {p_value:.2g})"
