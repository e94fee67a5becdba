"""Will it hold at a new site? The answer, and the recommended model at work."""

from functools import partial

import streamlit as st

from irm_core import methods
from irm_core.common import spreadsheet
from irm_core.config.command import train_command
from irm_core.experiments.site_comparison import SiteComparison
from irm_core.experiments.sites_task import Findings, SitesTask
from irm_core.exports.columns import summary
from irm_core.exports.report import report
from irm_core.methods.baselines import Majority
from irm_core.ui import answer, controls, display, exporting, result_table, shell
from irm_core.ui.views import columns

_MOST_COLUMNS = 6


@st.cache_resource(max_entries=8, show_spinner="Comparing the methods")
def _result(
    key: str, failures: dict[str, str], _task: SitesTask, _found: Findings
) -> SiteComparison:
    """The first two are here for the cache alone."""
    return _task.result(_found)


def view(task: SitesTask, findings: Findings, top: display.Place) -> None:
    result = _result(task.id, findings.failures, task, findings)
    with top:
        answer.headline(result.headline, meaning=result.note)
    exporting.chart(figure := result.plot(), "methods-by-site")
    for problem in result.problems[:3]:
        st.warning(display.message(problem))
    tables, model = [result.table()], result.model
    if model and methods.behind(model.config.method) is Majority:
        st.caption("Guessing gives every row one answer, so there is no model to explain or use.")
    elif model and findings.columns:
        tables.append(summary(findings.columns))
        columns.explanation(findings.columns, _MOST_COLUMNS)
        columns.answers(model)
    with controls.panel(answer.DETAILS, "table") as is_open:
        if is_open:
            for table in tables:
                result_table.draw(table)
            if model:
                st.caption(display.message(model.message))
                shell.link("run", "Open the recommended model", icon="replay", id=model.id)
    whole = partial(
        report,
        "Will it hold at a new site?",
        result.headline,
        [figure],
        tables,
        findings=[table.headline for table in tables[1:]],
        notes=result.problems + ([model.message] if model and model.message else []),
        commands=[train_command(model.config)] if model else [],
    )
    files = {"methods": result.to_csv}
    files |= {"columns": partial(spreadsheet.to_csv, findings.columns)} if findings.columns else {}
    exporting.panel(lambda: tables, whole, files)
