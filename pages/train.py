"""Train one method, and watch its curve move."""

import streamlit as st

from irm_core.ui import access, controls, display, shell, state
from irm_core.ui.forms import form
from irm_core.ui.views import resuming, training

shell.set_up("Train")
resuming.offer()
settings, view = st.columns([1, 2], gap="large")

with settings:
    values = form.dataset()
    method = form.method()
    values |= form.train_betas(values)
    left, right = st.columns(2)
    with left:
        values |= form.batch_size(values, [method])
    with right:
        seeds = form.seeds()
    grid = controls.test_grid(has_betas=form.has_betas(values))
    values |= form.more_settings(values, [method])

with view, display.problems():
    sweep = form.plan(values, [method], seeds)
    training.button(sweep)
    training.outcome(sweep, grid)

# The worker imports torch while the visitor reads, and not after they press Train.
if not access.is_read_only():
    state.queue().start()
