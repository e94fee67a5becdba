"""Move a slider, and watch two models learn where to draw the line."""

import streamlit as st

from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.datasets.two_cues import TwoCues
from irm_core.ui import access, shell, state
from irm_core.ui.forms import playground_form
from irm_core.ui.views import planes, playground

shell.set_up()
# On one line, so that the whole picture fits on a projector.
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    st.title("Playground", anchor=False, width="content")
    top = st.container(key="beside-title")
if not planes.can_draw(RunConfig.of_dataset(TwoCues.name)):
    raise InputError(f"A plug-in has replaced {TwoCues.name}, the dataset that this page draws.")
playground.show(playground_form.config(), top)

# The worker imports torch while the visitor reads, and not after they move a slider.
if not access.is_read_only():
    state.queue().start()
