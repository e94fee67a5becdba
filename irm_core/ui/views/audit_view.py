"""What an audit found."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from irm_core.auditing import Audit
from irm_core.exports import numbers, summaries
from irm_core.exports.audits import audit_report
from irm_core.figures.audit import audit_figure
from irm_core.results.comparison import SeedGroup
from irm_core.results.glossary import TERMS
from irm_core.results.verdicts import VERDICTS
from irm_core.scores.evaluation import DomainScore, Grid
from irm_core.ui import display, exporting
from irm_core.ui.views import results


def draw(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    by_environment = isinstance(audit.score, DomainScore)
    st.markdown(f"{results.badge(audit.verdict)} {VERDICTS[audit.verdict].meaning}")
    exporting.chart(audit_figure(audit, beside, grid), "audit")
    if any(not isinstance(score, type(audit.score)) for group in beside for score in group.scores):
        st.caption("A chart shows β or domains, so runs of the other kind are only in the table.")
    for caution in audit.cautions():
        st.warning(display.plain(caution))
    table = summaries.results(beside, grid, audit=audit)
    exporting.table(table)
    if by_environment:
        st.caption("The audit's whiskers are 95% intervals.")
    else:
        st.caption(f"The audit's band is its 95% interval. {TERMS['beta']} {TERMS['chance']}")
    results.caveats(beside)

    st.subheader("Groups", anchor=False)
    if audit.pairing:
        results.finding(summaries.pairing_sentence(audit))
    exporting.table(summaries.audit_groups(audit))
    if audit.notes:
        st.caption(display.plain(" ".join(audit.notes)))
    files = {"audit": partial(numbers.audit_csv, audit, grid)}
    exporting.panel(lambda: table, partial(audit_report, audit, beside, grid), files)
