"""The point of it all, with no click and no training."""

import streamlit as st

from irm_core.figures.curves import beta_curves, series_of
from irm_core.results import captions
from irm_core.results.glossary import TERMS
from irm_core.results.groups import labelled
from irm_core.ui import display, shell
from irm_core.ui.views import examples, results

shell.set_up(
    "A shortcut works until the world changes",
    "Is this digit below 5? In training, its colour nearly gives the answer away. Ordinary "
    "training (ERM) learns the colour. Invariant risk minimisation (IRM) tries to learn the shape.",
)
pictures, curves = st.columns([5, 7], gap="large")

# The chart is sent first, because it takes the browser longest.
with curves:
    if groups := results.prepared("headline"):
        display.chart(beta_curves(series_of(groups)), key="headline")
        by_label = labelled(groups)
        results.verdict_line(by_label)
        results.finding(f"{captions.courses(by_label)} {captions.flat_lines(by_label)}")
        results.finding(captions.flips(by_label))

with pictures:
    examples.shift()
    st.caption(f"Colour is the shortcut. {TERMS['beta']}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Train one yourself", type="primary", icon=":material/play_arrow:"):
            st.switch_page(shell.file_of("train"))
        shell.link("playground", "Watch a model learn", icon="scatter_plot")
        shell.link("lessons", "Seven short lessons", icon="school")

st.caption(
    "A quarter of the labels is flipped on purpose, which makes colour a better guide than shape "
    f"in training. {TERMS['ceiling']} {TERMS['chance']} {TERMS['acc_gap']} {TERMS['spread']} "
    + results.GAP_INTERVAL
)
results.caveats(groups)
