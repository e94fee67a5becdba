"""The generated part of docs/paper.md."""

from dataclasses import replace

from irm_core.exports.markup import markdown
from irm_core.paper import claims, findings, records, tables

START = "<!-- From here, scripts/ship_paper.py writes the page from the shipped records. -->"
END = "<!-- End of what scripts/ship_paper.py writes. -->"
PRINTED = ("table1", "figure2", "table3", "table2")
"""The page leaves the other tables to `irm-lab reproduce` and the dashboard."""


def with_results(document: str) -> str:
    """The text before the first mark and after the second stays."""
    evidence = records.all_shipped()
    tested = [(claim, list(claim.tests(evidence))) for claim in claims.CLAIMS.values()]
    parts = [document.partition(START)[0] + START]
    for claim, tests in tested:
        parts.append(f"**{claim.title}: {claim.outcome(tests).lower()}.** {claim.answer(tests)}")
    legend = findings.legend([test for _, tests in tested for test in tests])
    parts += ["## How to read the tables", findings.RULE, legend, " ".join(tables.ON_SPREADS)]
    for number, (claim, tests) in enumerate(tested, start=1):
        parts += [
            f"## Claim {number}: {claim.statement}".removesuffix("."),
            f"**{findings.tally(tests)}**",
            markdown(replace(findings.table(tests), note="")),
            claim.caveat,
        ]
        for name in (name for name in claim.sources if name in PRINTED):
            for summary in tables.summaries(name, evidence[name]):
                note = summary.note
                for sentence in tables.ON_SPREADS:
                    note = note.replace(f"{sentence} ", "")
                parts += [f"### {summary.title}", markdown(replace(summary, note=note))]
    parts.append(END + document.partition(END)[2])
    return "\n\n".join(part.strip() for part in parts) + "\n"
