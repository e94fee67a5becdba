"""The point of it all, with no click and no training."""

import streamlit as st

from irm_core.figures.curves import beta_curves, series_of
from irm_core.results.groups import labelled
from irm_core.ui import answer, display, shell, url
from irm_core.ui.views import examples, results

NOISE = (
    "A quarter of the labels is flipped on purpose, which makes colour a better guide than shape "
    "in training."
)

shell.set_up("A shortcut works until the world changes")
groups = results.prepared("headline")
answer.of_groups(by_label := labelled(groups))
curves, pictures = st.columns([7, 5], gap="large")

if groups:
    with curves:
        display.chart(beta_curves(series_of(groups), height=330), key="headline")
        answer.cards(by_label)

with pictures:
    st.markdown(
        "Is this digit below 5? Ordinary training (ERM) learns its colour. Invariant risk "
        "minimisation (IRM) tries to learn its shape."
    )
    examples.shift()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Train one yourself", type="primary", icon=":material/play_arrow:"):
            url.forget("train")
            st.switch_page(shell.file_of("train"))
        shell.link("playground", "Watch it learn", icon="scatter_plot")
        shell.link("lessons", "Lessons", icon="school")

results.details(groups, terms=[NOISE])
