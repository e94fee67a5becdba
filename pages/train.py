"""Train one method, and watch its curve move."""

import streamlit as st

from irm_core.comparison import group_by_seed
from irm_core.figures.curves import accuracy_figure, series_of
from irm_core.ui import controls, display, form, live, shell, state, sweeps

shell.set_up("Train")
settings, results = st.columns([1, 2], gap="large")
with settings:
    values = form.dataset()
    method = form.method()
    values |= form.train_betas(values)
    values |= form.batch_size(values, [method])
    seeds = form.seeds()
    values |= form.more_settings(values, [method])
with results, display.problems():
    grid = controls.test_grid(has_betas=form.has_betas(values))
    sweep = form.plan(values, [method], seeds)
    sweeps.offer(sweep, "Seeds", "Train")
    live.panel(sweep.configs)
    groups = group_by_seed(state.library().found(sweep.configs))
    display.chart(accuracy_figure(series_of(groups), grid))
