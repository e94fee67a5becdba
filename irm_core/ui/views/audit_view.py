"""What an audit found."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from irm_core.auditing import Audit
from irm_core.auditing.result import Scan
from irm_core.exports import audits, run_tables
from irm_core.figures.audit import audit_figure
from irm_core.figures.cells import cells_figure
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.scores import catalogue
from irm_core.scores.betas import Grid
from irm_core.scores.catalogue import Detail
from irm_core.ui import controls, display, exporting, result_table, url
from irm_core.ui.audit_controls import audit_by, in_page_words
from irm_core.ui.views import results

_MOST_BUTTONS = 24


def draw(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    _findings(audit, beside, grid)
    table = partial(audits.figures, audit, grid)
    if beside and audit.judgement:
        table = partial(run_tables.results, beside, grid, audit=audit)
    files = {"audit": partial(audits.audit_csv, audit, grid)}
    exporting.panel(table, partial(audits.audit_report, _for_page(audit), beside, grid), files)


def draw_parts(
    column: str, by_value: Mapping[str, Audit], beside: Sequence[SeedGroup], grid: Grid
) -> None:
    table = audits.parts(column, by_value, grid)
    result_table.draw(table)
    if url.get("part") not in by_value:
        url.put("part", None)
    title = f"Look at {display.plain(column)}"
    _findings(by_value[controls.choice(title, "part", {v: v for v in by_value})], beside, grid)
    reworded = {value: _for_page(audit) for value, audit in by_value.items()}
    exporting.panel(
        lambda: table,
        partial(audits.parts_report, column, reworded, beside, grid),
        {"audit": partial(audits.parts_csv, by_value, grid)},
    )


def _for_page(audit: Audit) -> Audit:
    notes, warnings = (tuple(map(in_page_words, own)) for own in (audit.notes, audit.warnings))
    return dataclasses.replace(audit, notes=notes, warnings=warnings)


def _findings(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    if audit.scanned:
        _scan(audit.scanned, audit.columns)
    if audit.judgement:
        if audit.scanned:
            st.subheader(f"By {display.plain(audits.group_title(audit))}", anchor=False)
        st.markdown(results.statement(audit.judgement))
    for caution in audit.cautions():
        st.warning(display.plain(in_page_words(caution)))
    if audit.score.by_shortcut:
        result_table.draw(audits.shortcuts(audit, grid))
    _headlines(audit, grid)
    if audit.judgement:
        _curve(audit, beside, grid)
        _cells(audit)
    if audit.notes:
        st.caption(display.plain(in_page_words(" ".join(audit.notes))))


def _scan(scanned: Scan, chosen: Sequence[str]) -> None:
    st.subheader("Scan", anchor=False)
    results.finding(audits.scan_sentence(scanned))
    result_table.draw(audits.scan(scanned))
    with st.container(horizontal=True, vertical_alignment="center", key="scanned"):
        if scanned.findings:
            st.markdown("Audit by", width="content")
        for found in scanned.findings[:_MOST_BUTTONS]:
            picked = st.button(
                display.plain(found.column),
                f"audit:by:{found.column}",
                type="primary" if found.column in chosen[:1] else "secondary",
            )
            if picked:
                audit_by(found)
                st.rerun()  # the whole page: the form is outside the view that this button redraws


def _headlines(audit: Audit, grid: Grid) -> None:
    shown = [m for m in catalogue.present([audit.score], Detail.ONE_MODEL) if not m.of_curve]
    for place, measure in zip(st.columns(len(shown)), shown, strict=True):
        found = measure.estimate(audit.score, grid)
        assert found and found.interval
        with place.container(gap=None):
            title, meaning = display.plain(measure.name), display.plain(measure.meaning)
            st.metric(title, measure.with_unit(found.value), help=meaning)
            st.caption(f"95% interval: {found.interval.percent()}")


def _curve(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    exporting.chart(audit_figure(audit, beside, grid), "audit")
    if any(score.has_betas != audit.score.has_betas for group in beside for score in group.scores):
        st.caption("A chart shows β or domains, so runs of the other kind are only in the table.")
    result_table.draw(run_tables.results(beside, grid, audit=audit))
    if not audit.score.has_betas:
        st.caption("The audit's whiskers are 95% intervals.")
    else:
        st.caption(f"The audit's band is its 95% interval. {TERMS['beta']} {TERMS['chance']}")
    results.caveats(beside)


def _cells(audit: Audit) -> None:
    st.subheader("Groups", anchor=False)
    pairing = audits.pairing_sentence(audit)
    results.finding(f"The worst group is outlined. {pairing}")
    exporting.chart(cells_figure(audit.score.cells, audits.group_title(audit)), "cells")
    with controls.panel("As tables, with intervals", "table") as is_open:
        if not is_open:
            return
        result_table.draw(audits.cells(audit, 200))
        result_table.draw(audits.groups(audit))
