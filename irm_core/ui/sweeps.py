"""Offering to train the runs that a view lacks."""

from collections.abc import Mapping

import streamlit as st

from irm_core import estimate
from irm_core.config import RunConfig
from irm_core.library import baseline_config
from irm_core.run import Run, run_id
from irm_core.sweep import Sweep
from irm_core.ui import display, state


def offer(sweep: Sweep, name: str, label: str = "Start the sweep", *, primary: bool = True) -> None:
    """A button for the runs that are neither stored nor shipped, with their count and time.

    `name` is what the queue calls them, and is unique on the page.
    """
    library, queued = state.library(), {job.id for job in state.queue().active()}
    missing = {key: config for key, config in sweep.configs.items() if not library.get(key)}
    total = len(sweep.configs)
    summary = f"{display.count(total, 'run')}, {total - len(missing):,} done"
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            label,
            key=f"start:{name}",
            type="primary" if primary else "secondary",
            icon=":material/play_arrow:",
            disabled=queued >= missing.keys(),
        )
        if not missing:
            st.caption(f"{summary}: nothing is left to train.")
        elif queued >= missing.keys():
            st.caption(f"{summary}, and the rest are in the queue.")
        else:
            st.caption(f"{summary}, about {time_for(missing)}.")
    if pressed:
        with display.problems():
            state.queue().submit_sweep(Sweep(missing), name)
            st.rerun()


def offer_baseline(config: RunConfig) -> None:
    """For a task on which ERM has not been trained."""
    with display.problems():
        erm = baseline_config(config)
        offer(Sweep({run_id(erm): erm}), "ERM baseline", "Train ERM to compare", primary=False)


def offer_again(run: Run) -> None:
    """For a shipped run, whose copy in the user's store will have weights."""
    if run.shipped and st.button("Train this run", icon=":material/play_arrow:"):
        state.queue().submit(run.config)
        st.rerun()


def time_for(configs: Mapping[str, RunConfig]) -> str:
    return estimate.duration(estimate.seconds(configs.values(), state.library().listing().own))
