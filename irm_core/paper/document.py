"""The generated part of docs/paper.md."""

from irm_core.exports.markup import markdown
from irm_core.paper import claims, designs, records, tables

MARK = "<!-- scripts/ship_paper.py writes everything below from the shipped records. -->"


def with_results(document: str) -> str:
    evidence = {name: records.shipped(name) for name in designs.NAMES}
    parts = [document.partition(MARK)[0] + MARK, claims.METHOD]
    for number, claim in enumerate(claims.CLAIMS.values(), start=1):
        tests = list(claim.tests(evidence))
        parts += [
            f"## Claim {number}: {claim.statement}".removesuffix("."),
            f"**{claims.finding(tests)}**",
            markdown(claims.table(tests)),
            claim.caveat,
        ]
        for name in claim.sources:
            for summary in tables.summaries(name, evidence[name]):
                parts += [f"### {summary.title}", markdown(summary)]
    return "\n\n".join(part.strip() for part in parts) + "\n"
