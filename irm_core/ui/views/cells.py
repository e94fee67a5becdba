"""Accuracy in each group of label and attribute, or of label and domain."""

from collections.abc import Mapping, Sequence

import streamlit as st
from plotly.graph_objects import Figure

from irm_core.figures.cells import cells_figure
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.runs import Run
from irm_core.scores import catalogue
from irm_core.scores.cells import Cell
from irm_core.scores.evaluation import Score
from irm_core.ui import answer, display

HEADING = "Accuracy in each group"
MOST_MAPS = 6
_NOISY = "With label noise, groups go by the noisy label."
_OUTLINED = "The worst group is outlined."


def of_run(run: Run) -> None:
    if not (score := run.score):
        return
    st.subheader(HEADING, anchor=False, help=_note(bool(run.config.label_noise)))
    if not score.cells:
        st.caption("This older record has no groups. Counting them needs its weights and data.")
        return
    chart, beside = st.columns([2, 1], gap="large", vertical_alignment="center")
    with chart:
        display.chart(_figure(score.cells, score), key="cells")
    with beside:
        wanted = (catalogue.WORST_GROUP, catalogue.FLIPS)
        answer.figures([score], shown=[m for m in catalogue.present([score]) if m in wanted])


def side_by_side(by_label: Mapping[str, SeedGroup]) -> None:
    found = [(label, group) for label, group in by_label.items() if group.cells][:MOST_MAPS]
    if not found:
        return
    st.subheader(HEADING, anchor=False, help=_note(any(g.config.label_noise for _, g in found)))
    if any(len(group.scores) > 1 for _, group in found):
        st.caption(TERMS["mean cells"])
    widest = max(len({cell.group for cell in group.cells}) for _, group in found)
    across = 3 if widest <= 2 else 2 if widest <= 4 else 1
    for start in range(0, len(found), across):
        for (label, group), column in zip(found[start:], st.columns(across), strict=False):
            with column:
                st.markdown(f"**{display.plain(label)}**")  # a chart's own title cannot wrap
                display.chart(_figure(group.cells, group.scores[0]), key=f"cells-{group.key}")
    if sum(bool(group.cells) for group in by_label.values()) > MOST_MAPS:
        st.caption(f"These are the first {MOST_MAPS} runs.")


def _figure(cells: Sequence[Cell], score: Score) -> Figure:
    return cells_figure(cells, "Shortcut" if score.has_betas else "Domain")


def _note(is_noisy: bool) -> str:
    return f"{_OUTLINED} {_NOISY}" if is_noisy else _OUTLINED
