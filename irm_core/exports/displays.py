"""The small table and the chart with which each kind of result shows itself in Python."""

from dataclasses import replace
from functools import singledispatch

from plotly.graph_objects import Figure

from irm_core.auditing import Audit
from irm_core.auditing.stressing import Stress
from irm_core.common import IrmLabError
from irm_core.exports import audits, markup, run_tables, stress
from irm_core.exports.summary import Summary
from irm_core.figures.audit import audit_figure
from irm_core.figures.cells import cells_figure
from irm_core.figures.curves import accuracy_figure, series_of
from irm_core.figures.stress import stress_figure
from irm_core.results.groups import group_by_seed
from irm_core.runs import Run


@singledispatch
def table(result: object) -> Summary:
    raise NotImplementedError(type(result))


@singledispatch
def chart(result: object) -> Figure:
    raise NotImplementedError(type(result))


def as_text(result: object) -> str:
    return markup.text(table(result))


def as_html(result: object) -> str:
    return markup.html(table(result))


@table.register
def _run_table(run: Run) -> Summary:
    figures = run_tables.one_model(run.score) if run.score else Summary("Figures", [], [])
    note = f"{run.badge}. Run {run.id}. {run.message}".strip()
    return replace(figures, headline=run.headline, note=note)


@chart.register
def _run_chart(run: Run) -> Figure:
    if not run.score:
        raise IrmLabError(run.headline)
    return accuracy_figure(series_of(group_by_seed([run])))


@table.register
def _audit_table(audit: Audit) -> Summary:
    return replace(audits.figures(audit), note=" ".join([f"{audit.badge}.", *audit.cautions()]))


@chart.register
def _audit_chart(audit: Audit) -> Figure:
    if audit.judgement:
        return audit_figure(audit)
    return cells_figure(audit.score.cells, audits.group_title(audit))


@table.register
def _stress_table(result: Stress) -> Summary:
    return stress.summary("Accuracy", result)


chart.register(Stress, lambda result: stress_figure({"Accuracy": ("", result)}))
