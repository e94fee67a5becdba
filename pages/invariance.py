"""Accuracy against β for chosen runs."""

import streamlit as st

from irm_core.figures.curves import accuracy_figure, beta_traces, series_of
from irm_core.results.groups import labelled
from irm_core.results.naming import task_of
from irm_core.scores.betas import Grid
from irm_core.ui import answer, controls, display, live, shell, state
from irm_core.ui.views import cells, picker, results, shortcuts, sweeps

shell.set_up("Invariance")
top = st.container()
settings, view = st.columns([1, 2], gap="large")

with settings:
    chosen = picker.groups()
    slider = st.container()
    with_erm = controls.toggle("Show ERM as the baseline", "baseline", True)

tasks = {task_of(group.config): group.config for group in chosen if with_erm}.values()
baselines = [erm for config in tasks if (erm := state.library().baseline(config))]
kinds_chosen = {group.runs[0].group_key for group in chosen}
groups = [*(erm for erm in baselines if erm.key not in kinds_chosen), *chosen]


def draw(grid: Grid) -> None:
    with top:
        answer.of_groups(by_label, grid)
    for key, has_betas in (("curves", True), ("bars", False)):
        if series := [entry for entry in every if entry.has_betas == has_betas]:
            whole = beta_traces(series, controls.EVERY_BETA)
            display.chart(accuracy_figure(series, grid), key=key, whole=whole)
    if groups:
        answer.cards(by_label, grid)
        results.details(groups, grid)
    else:
        st.info("Choose some runs, or train one.")
        shell.link("train", "Train a run", icon="play_circle")


with view:
    groups = results.opened(groups)
    every, by_label = series_of(groups), labelled(groups)
    controls.following_grid(slider, draw, has_betas=picker.has_betas(chosen))
    shortcuts.side_by_side(by_label)
    cells.side_by_side(by_label)

with settings:
    results.replay_links(by_label)
    if with_erm:
        sweeps.offer_missing_baseline([run.config for run in group.runs] for group in chosen)
    live.panel()
