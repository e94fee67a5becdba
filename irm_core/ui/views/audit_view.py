"""What an audit found."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from irm_core.auditing import Audit
from irm_core.auditing.result import Scan
from irm_core.exports import audits
from irm_core.figures.audit import audit_figure
from irm_core.figures.cells import cells_figure
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.scores import catalogue
from irm_core.scores.betas import Grid
from irm_core.scores.catalogue import Detail
from irm_core.ui import answer, controls, display, exporting, result_table, url
from irm_core.ui.audit_controls import audit_by, remembered
from irm_core.ui.messages import in_page_words
from irm_core.ui.views import results

_MOST_BUTTONS = 24


def draw(audit: Audit, beside: Sequence[SeedGroup], top: display.Place, grid: Grid) -> None:
    with top:
        _headline(audit, grid)
    _findings(audit, beside, grid)
    tables = partial(audits.findings_of, audit, beside, grid)
    report = partial(audits.audit_report, _for_page(audit), beside, grid)
    with exporting.panel(tables, report, {"audit": partial(audits.audit_csv, audit, grid)}):
        if audit.scanned:
            _offer_metadata(audit)


def _offer_metadata(audit: Audit) -> None:
    """It covers the training pictures too, which can take long, so it is made on request."""
    explanation = "The table with the scan's groups as columns, to train or audit by."
    if st.button("Make metadata of the scan", icon=":material/table:", help=explanation):
        with display.progress_bar() as observer:
            text = audits.metadata_csv(audit, observer)
        exporting.download("Metadata as CSV", "scanned.csv", lambda: text)


def draw_parts(
    column: str, by_value: Mapping[str, Audit], beside: Sequence[SeedGroup], grid: Grid
) -> None:
    table = audits.parts(column, by_value, grid)
    st.markdown(display.plain(table.headline))
    with answer.folded(f"The result for each {display.plain(column)}"):
        result_table.draw(table)
    if url.get("part") not in by_value:
        url.put("part", None)
    title = f"Look at {display.plain(column)}"
    _headline(part := by_value[controls.choice(title, "part", {v: v for v in by_value})], grid)
    _findings(part, beside, grid)
    reworded = {value: _for_page(audit) for value, audit in by_value.items()}
    exporting.panel(
        lambda: [table],
        partial(audits.parts_report, column, reworded, beside, grid),
        {"audit": partial(audits.parts_csv, by_value, grid)},
    )


def _for_page(audit: Audit) -> Audit:
    notes, warnings = (tuple(map(in_page_words, own)) for own in (audit.notes, audit.warnings))
    return dataclasses.replace(audit, notes=notes, warnings=warnings)


def _headline(audit: Audit, grid: Grid) -> None:
    if audit.judgement:
        answer.of_one(audit.headline, audit.judgement, grid)
    else:
        answer.headline(audit.headline, f":gray-badge[{audit.badge}]")


def _findings(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    for caution in audit.cautions():
        st.warning(display.message(caution))
    if audit.judgement:
        exporting.chart(audit_figure(audit, beside, grid), "audit")
    measures = catalogue.present([audit.score], Detail.ONE_MODEL)
    shown = [m for m in measures if not m.of_curve or m == catalogue.GAP]
    answer.figures([audit.score], grid, shown)
    if audit.scanned:
        _scan(audit, audit.scanned)
    if audit.judgement:
        meaning = display.plain(f"The worst group is outlined. {audits.pairing_sentence(audit)}")
        st.subheader("Groups", anchor=False, help=meaning)
        exporting.chart(cells_figure(audit.score.cells, audits.group_title(audit)), "cells")
        _details(audit, beside, grid)
    if audit.notes:
        with answer.folded("How the table was read", "info"):
            st.markdown(display.message(" ".join(audit.notes)))


def _scan(audit: Audit, scanned: Scan) -> None:
    st.subheader("Scan", anchor=False)
    st.markdown(display.plain(audits.scan_sentence(scanned)))
    for title, html in remembered("examples", audit, lambda: audits.examples(audit, 1)):
        with st.expander(display.plain(title), True, icon=":material/visibility:"):
            st.html(html)
    with answer.folded("Every column that was tried"):
        result_table.draw(audits.scan(scanned))
    with st.container(horizontal=True, vertical_alignment="center", key="scanned"):
        if scanned.findings:
            st.markdown("Audit by", width="content")
        for found in scanned.listed[:_MOST_BUTTONS]:
            picked = st.button(
                display.plain(found.column),
                f"audit:by:{found.column}",
                type="primary" if found.column in audit.columns[:1] else "secondary",
            )
            if picked:
                audit_by(found)
                st.rerun()  # the whole page: the form is outside the view that this button redraws


def _details(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> None:
    has_betas = audit.score.has_betas
    with answer.folded():
        result_table.draw(audits.beside_runs(audit, beside, grid))
        if audit.score.by_shortcut:
            result_table.draw(audits.shortcuts(audit, grid))
        notes = [
            f"The audit's {'band is its' if has_betas else 'whiskers are each a'} 95% interval."
        ]
        notes += [TERMS["beta"], TERMS["chance"], audits.pairing_sentence(audit)] * has_betas
        if any(score.has_betas != has_betas for group in beside for score in group.scores):
            notes.append("A chart shows β or domains, so runs of the other kind are only here.")
        st.caption(display.plain(" ".join([*notes, *results.caveats(beside)])))
    with controls.panel("As tables, with intervals", "table") as is_open:
        if is_open:
            result_table.draw(audits.cells(audit, 200))
            result_table.draw(audits.groups(audit))
