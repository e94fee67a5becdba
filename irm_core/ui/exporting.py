"""Taking results away from a page. Files are made when they are asked for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from irm_core.exports import latex, markup
from irm_core.exports.summary import Summary
from irm_core.ui import answer, display

Files = Mapping[str, Callable[[], str]]
"""For each file's name, without its extension, a function that gives its contents."""


def chart(figure: Figure, name: str) -> None:
    """A chart with buttons that save it, as `name`.svg or .png."""
    display.chart(figure, key=name, saves=True)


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


def panel(
    tables: Callable[[], Sequence[Summary]], report: Callable[[], str], numbers: Files
) -> display.Place:
    with (box := answer.folded("Export", "download")), st.container(horizontal=True):
        download("HTML report", "report.html", report, help="One file that opens offline.")
        download("LaTeX tables", "results.tex", lambda: "\n".join(map(latex.tables, tables())))
        download("Markdown tables", "results.md", lambda: "\n".join(map(markup.markdown, tables())))
        for name, contents in numbers.items():
            download(f"{name.capitalize()} as CSV", f"{name}.csv", contents)
    return box
