"""Offering the host the jobs that were in the queue when the server last stopped."""

import streamlit as st

from irm_core.common import plurals
from irm_core.ui import access, display, state


def offer() -> None:
    # Its place stays when it goes, or the browser would build the rest of the page anew.
    queue, place = state.queue(), st.container()
    if access.why_not_manage() or not (configs := queue.interrupted()):
        return
    with place.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The server stopped with {plurals.count(len(configs), 'run')} in its queue.",
            width="stretch",
        )
        resume = st.button("Resume", type="primary", icon=":material/play_arrow:")
        forget = st.button("Discard")
    with place, display.problems():
        if resume:
            queue.resume()
        if forget:
            queue.forget_interrupted()
        if resume or forget:
            st.rerun()
