"""The report of an audit, which its page and its command share."""

from collections.abc import Sequence

from irm_core.auditing import Audit
from irm_core.config.command import train_command
from irm_core.exports import summaries
from irm_core.exports.report import report
from irm_core.figures.audit import audit_figure
from irm_core.results.comparison import SeedGroup
from irm_core.results.verdicts import VERDICTS
from irm_core.scores.evaluation import Grid


def audit_report(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> str:
    verdict = VERDICTS[audit.verdict]
    return report(
        f"Audit of {audit.source}",
        [audit_figure(audit, beside, grid)],
        [
            summaries.results(beside, grid, audit=audit, with_settings=True),
            summaries.audit_groups(audit),
        ],
        findings=[
            " ".join([f"{verdict.title}.", verdict.meaning, *audit.cautions()]),
            summaries.pairing_sentence(audit),
        ],
        notes=audit.notes,
        commands=[train_command(group.config) for group in beside],
    )
