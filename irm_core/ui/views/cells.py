"""Accuracy in each group of label and attribute, or of label and domain."""

from collections.abc import Mapping

import streamlit as st

from irm_core.exports import run_tables
from irm_core.figures.cells import cells_figure
from irm_core.results.groups import SeedGroup
from irm_core.runs import Run
from irm_core.scores import catalogue
from irm_core.scores.catalogue import Detail
from irm_core.ui import display, result_table

HEADING = "Accuracy in each group"
MOST_MAPS = 6
_NOISY = "With label noise, groups go by the noisy label."
_OUTLINED = "The worst group is outlined."


def of_run(run: Run) -> None:
    """Its figures with their intervals, beside its cells."""
    if not (score := run.score):
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Figures", anchor=False)
        result_table.draw(run_tables.one_model(score))
        st.caption(
            display.plain(" ".join(m.meaning for m in catalogue.present([score], Detail.ONE_MODEL)))
        )
    with right:
        st.subheader(HEADING, anchor=False)
        if score.cells:
            title = "Shortcut" if score.has_betas else "Domain"
            display.chart(cells_figure(score.cells, title), key="cells")
            st.caption(_note(bool(run.config.label_noise)))
        else:
            st.caption("This older record has no groups. Counting them needs its weights and data.")


def side_by_side(by_label: Mapping[str, SeedGroup]) -> None:
    found = [(label, group) for label, group in by_label.items() if group.cells][:MOST_MAPS]
    if not found:
        return
    st.subheader(HEADING, anchor=False)
    widest = max(len({cell.group for cell in group.cells}) for _, group in found)
    across = 3 if widest <= 2 else 2 if widest <= 4 else 1
    for start in range(0, len(found), across):
        for (label, group), column in zip(found[start:], st.columns(across), strict=False):
            with column:
                display.chart(cells_figure(group.cells, label), key=f"cells-{group.key}")
    note = _note(any(group.config.label_noise for _, group in found))
    if any(len(group.scores) > 1 for _, group in found):
        note += " Each accuracy is a mean over the seeds, whose own worst groups may differ."
    if sum(bool(group.cells) for group in by_label.values()) > MOST_MAPS:
        note += f" These are the first {MOST_MAPS} runs."
    st.caption(note)


def _note(is_noisy: bool) -> str:
    return f"{_OUTLINED} {_NOISY}" if is_noisy else _OUTLINED
