"""Train one method, and watch its curve move."""

from contextlib import suppress
from functools import cache, partial

import streamlit as st

from irm_core.common import IrmLabError
from irm_core.scores.betas import Grid
from irm_core.ui import access, controls, shell, state
from irm_core.ui.forms import form
from irm_core.ui.views import resuming, training

shell.set_up("Train")
resuming.offer(on_train=True)
top = st.container()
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
    adapted, slider = st.container(), st.container()
    values |= form.more_settings(values, [method])


def results(grid: Grid) -> None:
    sweep = plan()
    training.button(sweep)
    training.outcome(sweep, grid, top)


plan = cache(partial(form.plan, values, [method], seeds))
with suppress(IrmLabError), adapted:  # the view says why
    training.adaptation(plan())
with view:
    controls.following_grid(slider, results, has_betas=form.has_betas(values))

# The worker imports torch while the visitor reads, and not after they press Train.
if not access.is_read_only():
    state.queue().start()
