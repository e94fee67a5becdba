"""Taking results away from a page. Files are made when they are asked for."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from irm_core.exports import markup
from irm_core.exports.summaries import Summary
from irm_core.ui import display

Files = Mapping[str, Callable[[], str]]
"""For each file's name, without its extension, a function that gives its contents."""

_ROWS_IN_VIEW = 12
_MOST_ROWS = 200


def chart(figure: Figure, name: str) -> None:
    """A chart with buttons that save it, as `name`.svg or .png."""
    display.chart(figure, key=name, saves=True)


def table(summary: Summary) -> None:
    summary = summary.verdict_first()
    rows = [[_unbroken(display.plain(cell)) for cell in row] for row in summary.rows[:_MOST_ROWS]]
    with scrolling(len(rows)):
        display.table(rows, summary.title, list(summary.header))
    if len(summary.rows) > _MOST_ROWS:
        st.caption(f"These are the first {_MOST_ROWS} of {len(summary.rows):,}. Exports have all.")
    if summary.note:
        st.caption(display.plain(summary.note))


def scrolling(rows: int) -> st.delta_generator.DeltaGenerator:
    """A place for a table, which scrolls if the table is long."""
    return st.container(height=480 if rows > _ROWS_IN_VIEW else "content", border=False)


def download(label: str, file_name: str, contents: Callable[[], str], **options: Any) -> None:
    # Without the byte-order mark, Excel garbles accents.
    encoding = "utf-8-sig" if file_name.endswith(".csv") else "utf-8"
    st.download_button(
        label,
        lambda: contents().encode(encoding, "replace"),
        file_name,
        on_click="ignore",
        icon=":material/download:",
        **options,
    )


def panel(results: Callable[[], Summary], report: Callable[[], str], numbers: Files) -> None:
    st.subheader("Export", anchor=False)
    with st.container(horizontal=True):
        download("HTML report", "report.html", report, help="One file that opens offline.")
        download("LaTeX table", "results.tex", lambda: markup.latex(results()))
        download("Markdown table", "results.md", lambda: markup.markdown(results()))
        for name, contents in numbers.items():
            download(f"{name.capitalize()} as CSV", f"{name}.csv", contents)


def _unbroken(text: str) -> str:
    """An interval may move to the next line, but only whole."""
    start, bracket, rest = text.partition("\\(")
    return start + bracket + rest.replace(" to ", "\u00a0to\u00a0")
