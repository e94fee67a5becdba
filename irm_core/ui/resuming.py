"""Offering the host the jobs that were in the queue when the server last stopped."""

import streamlit as st

from irm_core.ui import access, display, state


def offer() -> None:
    queue = state.queue()
    if access.why_not_manage() or not (configs := queue.interrupted()):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The server stopped with {display.count(len(configs), 'run')} in its queue.",
            width="stretch",
        )
        resume = st.button("Resume", type="primary", icon=":material/play_arrow:")
        forget = st.button("Discard")
    with display.problems():
        if resume:
            queue.resume()
        if forget:
            queue.forget_interrupted()
        if resume or forget:
            st.rerun()
