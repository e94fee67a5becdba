"""Any runs side by side, or a sweep over one or two settings."""

import streamlit as st

from irm_core.results.slices import Axis
from irm_core.ui import controls, display, live, shell, state
from irm_core.ui.forms import sweep_form
from irm_core.ui.views import comparing, picker, sweeps

shell.set_up("Compare")
settings, view = st.columns([2, 5], gap="large")

with settings:
    source = controls.segments("Show", "source", {"runs": "Stored runs", "sweep": "A sweep"})

if source == "sweep":
    with settings:
        request = sweep_form.draw()
        grid = controls.test_grid(has_betas=request.has_betas)
    with view, display.problems():
        sweep = request.plan()
        axes = [Axis.swept(name, sweep.configs.values()) for name in request.names]
        sweeps.offer(sweep, "Sweep over " + " and ".join(axis.title.lower() for axis in axes))
        live.panel(sweep.configs)
        groups = state.library().groups_of(sweep)
        comparing.view(groups, axes, grid)
        if not groups:
            st.caption("Start the sweep, and its results appear here one by one.")
else:
    with settings:
        groups = picker.groups()
        axes = comparing.choose_axes(groups)
        grid = controls.test_grid(has_betas=not groups or any(g.config.train_betas for g in groups))
        live.panel()
    with view:
        comparing.view(groups, axes, grid)
        if not groups:
            st.info("Choose some runs, or start a sweep.")
            shell.link("compare", "Set up a sweep", icon="play_circle", source="sweep")
