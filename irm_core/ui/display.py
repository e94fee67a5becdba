"""Putting text, charts and problems on a page."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Plotly uses numpy and pandas as soon as they are in sys.modules, even while another thread is
# half-way through importing them. So pandas, which brings numpy, is complete before a page draws.
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from plotly.io.json import to_json_plotly

from irm_core.common import IrmLabError
from irm_core.common.paths import ASSETS

# Streamlit's own copy of Plotly, which browsers may cache. Any other file is compressed anew for
# every page load, which costs the server more than the page does.
_PLOTLY = next(Path(st.__file__).parent.glob("static/static/js/PlotlyChart.*.js")).name
_CHART = st.components.v2.component(
    "chart", js=(ASSETS / "chart.js").read_text(encoding="utf-8"), isolate_styles=False
)
_BUTTONS_HEIGHT = 18

# Links, emoji, icons and arrows are found after escapes are removed, so those need breaking up.
_BREAKS = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>=~])(?=[-<>=~]+(?:\s|$))", re.I)
BREAK = ":red[]"
"""An element with nothing in it. An invisible character would be copied with the text."""


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line. Use it for whatever a user wrote."""
    parts = _BREAKS.split(" ".join(str(text).split()))
    return BREAK.join(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", part) for part in parts)


def chart(figure: Figure, *, key: str | None = None, saves: bool = False) -> None:
    """With a key it is updated in place, and keeps its zoom and its hidden lines.

    Its text alternative comes from figures.style.finish. A line whose name changes is recognised
    by `meta={"line": …}`. `saves` adds buttons that save it, under its key, as SVG and PNG.
    """
    drawn = figure.to_plotly_json()
    drawn["layout"].pop("template", None)  # the page's theme takes its place
    height = drawn["layout"].setdefault("height", 450)
    data = {"figure": json.loads(to_json_plotly(drawn)), "plotly": _PLOTLY}
    _CHART(key=key, data=data | {"name": key, "saves": saves}, height=height + _BUTTONS_HEIGHT)


def prepare_charts() -> None:
    """Have the browser fetch and compile Plotly while the page is still being drawn."""
    address = f"new URL('{_PLOTLY}', document.querySelector('script[type=module][src]').src)"
    link = f"document.createElement('link'), {{rel: 'modulepreload', href: {address}}}"
    script(f"window.Plotly || document.head.append(Object.assign({link}))")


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
