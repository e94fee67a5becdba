"""The view of a sweep over batch size, which its page and its lesson share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from irm_core.config.presets import ADAPTED
from irm_core.experiments.grid import LENGTHS
from irm_core.figures.setting import setting_figure
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.results.slices import Axis
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.ui import controls, display, url

_TITLES = {ADAPTED: "Adapted", "epochs": "Fixed epochs", "steps": "Fixed steps"}


def hold(offered: Sequence[str] = (ADAPTED, *LENGTHS)) -> str:
    """The first is the default. A length that is typed under More settings decides instead."""
    label, titles = "Across batch sizes", {name: _TITLES[name] for name in offered}
    typed = [name for name in LENGTHS if (url.get(name) or "").strip()]
    if len(typed) == 1:
        reason = f"You set the {typed[0]} under More settings. Clear them to choose."
        look: dict[str, Any] = {"disabled": True, "help": f"{reason} {TERMS['hold']}"}
        st.segmented_control(label, list(titles.values()), default=titles[typed[0]], **look)
        return typed[0]
    if url.get("preset") not in (None, ADAPTED, "quick"):
        titles.pop(ADAPTED, None)
    return controls.segments(label, "hold", titles, help=TERMS["hold"])


def charts(groups: Sequence[SeedGroup], sizes: Sequence[Any], grid: Grid = DEFAULT_GRID) -> None:
    axis, (left, right) = Axis.along("batch_size", sizes), st.columns(2)
    with left:
        display.chart(setting_figure(groups, axis, "average", grid), key="average")
    with right:
        display.chart(setting_figure(groups, axis, "gap", grid), key="gap")
