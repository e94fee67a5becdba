"""Any runs side by side, a sweep over one or two settings, or methods at new sites."""

import streamlit as st

from irm_core.results.slices import Axis
from irm_core.scores.betas import Grid
from irm_core.ui import controls, live, shell, state
from irm_core.ui.forms import sites_form, sweep_form
from irm_core.ui.views import picker, side_by_side, sweeps

shell.set_up("Compare")
top = st.container()
settings, view = st.columns([2, 5], gap="large")

with settings:
    sources = {"runs": "Stored runs", "sweep": "A sweep", "sites": "New sites"}
    source = controls.segments("Show", "source", sources, forgets=["dataset", "methods", "seeds"])
if source == "sites":
    sites_form.draw(settings, view, top)
    st.stop()


def draw_sweep(grid: Grid) -> None:
    sweep = request.plan()
    axes = [Axis.swept(name, sweep.configs.values()) for name in request.names]
    sweeps.offer(sweep, "Sweep over " + " and ".join(axis.title.lower() for axis in axes))
    live.panel(sweep.configs)
    groups = state.library().groups_of(sweep.configs)
    side_by_side.view(groups, axes, grid, top)
    if not groups:
        st.caption("The sweep's results appear here one by one.")


def draw_stored(grid: Grid) -> None:
    side_by_side.view(groups, axes, grid, top)
    if not groups:
        st.info("Choose some runs, or start a sweep.")
        shell.link("compare", "Set up a sweep", icon="play_circle", source="sweep")


with settings:
    if source == "sweep":
        request = sweep_form.draw()
        draw, has_betas, slider = draw_sweep, request.has_betas, st.container()
    else:
        groups = picker.groups()
        axes = side_by_side.choose_axes(groups)
        has_betas = picker.has_betas(groups)
        draw, slider = draw_stored, st.container()
        live.panel()
with view:
    controls.following_grid(slider, draw, has_betas=has_betas)
