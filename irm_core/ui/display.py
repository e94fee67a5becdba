"""Putting text, charts and problems on a page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import streamlit as st
from plotly.graph_objects import Figure
from plotly.io.json import to_json_plotly

from irm_core.common import IrmLabError
from irm_core.common.errors import ChoiceNeeded
from irm_core.common.paths import ASSETS
from irm_core.progress import Observer, Progress
from irm_core.ui.messages import in_page_words
from irm_core.ui.static_files import PLOTLY

# In quotes, because Streamlit has no public name for it.
Place: TypeAlias = "st.delta_generator.DeltaGenerator"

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


def message(text: object) -> str:
    """Like `plain`, for an error or a note of the core, which may name a flag."""
    return plain(in_page_words(str(text)))


def chart(
    figure: Figure,
    *,
    key: str | None = None,
    saves: bool = False,
    whole: Sequence[Mapping[str, Any]] = (),
) -> None:
    """With a key it is updated in place, and keeps its zoom and its hidden lines.

    Its text alternative comes from figures.style.finish. A line whose name changes is recognised
    by `meta={"line": …}`. `saves` adds buttons that save it, under its key, as SVG and PNG.
    Given its traces over the `whole` of β, it follows the test β range while that is dragged.
    """
    drawn = figure.to_plotly_json()
    drawn["layout"].pop("template", None)  # the page's theme takes its place
    height = drawn["layout"].setdefault("height", 450)
    # As text, because Streamlit imports pandas to look into anything else.
    texts = {
        "figure": to_json_plotly(drawn),
        "whole": to_json_plotly([{"x": trace["x"], "y": trace["y"]} for trace in whole]),
    }
    data = texts | {"plotly": PLOTLY, "name": key, "saves": saves}
    _CHART(key=key, data=data, height=height + _BUTTONS_HEIGHT)


def table(rows: Sequence[Any], alt: str, header: list[str] | None = None) -> None:
    """Rows are lists under a header, or mappings. Their cells are Markdown."""
    from pandas import DataFrame  # see preloading.py

    st.table(DataFrame(rows, columns=header), border="horizontal", hide_index=True, alt=alt)


def script(code: str) -> None:
    st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


@contextmanager
def progress_bar() -> Iterator[Observer]:
    """For work that the page does itself. It is gone afterwards."""
    place = st.empty()

    def show(progress: Progress) -> None:
        place.progress(progress.share, plain(progress.stage))

    try:
        yield show
    finally:
        place.empty()


@contextmanager
def problems() -> Iterator[None]:
    """End the block with a message, if the core refuses something in it."""
    try:
        yield
    except ChoiceNeeded as question:
        st.info(message(question))
    except IrmLabError as error:
        st.error(message(error), icon=":material/error:")
