"""Putting text, charts and problems on a page."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from irm_core.common import IrmLabError

_CHART_OPTIONS = {"displayModeBar": False, "scrollZoom": False}
_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line. Use it for whatever a user wrote."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(text).split()))
    # Links, emoji and icons are found after escapes are removed, so those need breaking up.
    return re.sub(r"(\\[:@]|www(?=\\\.)|\\-(?=\\[->]))(?=\S)", rf"\1{_WORD_JOINER}", escaped)


def chart(figure: Figure, *, key: str | None = None) -> None:
    """Its text alternative comes from figures.style.finish. With a key, it redraws unblinking."""
    frame = st.container(key=key and f"steady-{key}")
    frame.plotly_chart(figure, key=key, config=_CHART_OPTIONS, alt=figure.layout.meta)


def table(rows: Sequence[Any], alt: str, header: list[str] | None = None) -> None:
    """Rows are lists under a header, or mappings. Their cells are Markdown."""
    st.table(pd.DataFrame(rows, columns=header), border="horizontal", hide_index=True, alt=alt)


def script(code: str) -> None:
    st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


@contextmanager
def problems() -> Iterator[None]:
    """End the block with a message, if the core refuses something in it."""
    try:
        yield
    except IrmLabError as error:
        st.error(plain(error), icon=":material/error:")
