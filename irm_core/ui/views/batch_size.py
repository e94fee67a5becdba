"""The view of a sweep over batch size, which its page and its lesson share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from irm_core.figures.setting import setting_figure
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.results.slices import Axis
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.ui import controls, display, url


def hold() -> str:
    """A length that is typed under More settings decides, since it would otherwise be converted."""
    titles = {"epochs": "Epochs", "steps": "Steps"}
    typed = [name for name in titles if (url.get(name) or "").strip()]
    if len(typed) != 1:
        return controls.segments("Hold fixed", "hold", titles, help=TERMS["hold"])
    reason = f"You set the {typed[0]} under More settings. Clear them to choose. {TERMS['hold']}"
    st.segmented_control(
        "Hold fixed", list(titles.values()), default=titles[typed[0]], disabled=True, help=reason
    )
    return typed[0]


def charts(groups: Sequence[SeedGroup], sizes: Sequence[Any], grid: Grid = DEFAULT_GRID) -> None:
    axis, (left, right) = Axis.along("batch_size", sizes), st.columns(2)
    with left:
        display.chart(setting_figure(groups, axis, "average", grid), key="average")
    with right:
        display.chart(setting_figure(groups, axis, "gap", grid), key="gap")
