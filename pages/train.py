"""Train one method, and watch its curve move."""

import streamlit as st

from irm_core.ui import controls, display, form, shell, state, training

shell.set_up("Train")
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
state.queue().start()
