"""A sweep over batch size, filling in as it trains."""

from functools import cache

import streamlit as st

from irm_core.config import parsing
from irm_core.experiments import shipped
from irm_core.experiments.grid import Sweep
from irm_core.results import overviews
from irm_core.results.glossary import FIELD_HELP
from irm_core.scores.betas import Grid
from irm_core.ui import answer, controls, live, shell, state, url
from irm_core.ui.forms import form
from irm_core.ui.views import batch_size, results, sweeps

shell.set_up("Batch size")
top = st.container()
settings, view = st.columns([1, 2], gap="large")
below = st.container()  # the table needs the whole width

with settings:
    values = form.dataset()
    methods = form.several_methods(list(shipped.EXPERIMENTS["batch-size-adapted"].methods))
    chosen = controls.choices(
        "Batch sizes",
        "batch_sizes",
        form.batch_size_titles((url.get("batch_sizes") or "").split(",")),
        [str(size) for size in shipped.BATCH_SIZES],
        help=FIELD_HELP["batch_size"],
    )
    hold, seeds = batch_size.hold(), form.seeds("0-2")
    values |= form.train_betas(values)
    slider = st.container()
    values |= form.more_settings(values, methods)


@cache
def plan() -> Sweep:
    return form.plan(values, methods, seeds, {"batch_size": list(map(parsing.value, chosen))}, hold)


def draw(grid: Grid) -> None:
    sweep = plan()
    sweeps.offer(sweep, "Batch-size sweep")
    groups = state.library().groups_of(sweep.configs)
    with top:
        answer.headline(overviews.of_batch_sizes(groups, hold, grid))
    batch_size.charts(groups, [config.batch_size for config in sweep.configs.values()], grid)
    live.panel(sweep.configs)
    with below:
        results.details(groups, grid, with_length=True)


with view:
    controls.following_grid(slider, draw, has_betas=form.has_betas(values))
