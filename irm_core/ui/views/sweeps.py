"""Offering to train the runs that a view lacks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from irm_core.common import InputError, plurals
from irm_core.config import RunConfig
from irm_core.execution.tasks import ComputeTask, TrainingTask
from irm_core.experiments.grid import Sweep
from irm_core.results.library import baseline_config
from irm_core.runs import Run, estimate, run_id
from irm_core.ui import access, display, state


def offer(sweep: Sweep, name: str, label: str = "Start the sweep", *, primary: bool = True) -> None:
    """A button for the runs that are neither stored nor shipped, with their count and time.

    `name` is what the queue calls them, and is unique on the page.
    """
    library, queued = state.library(), own_queued()
    missing = {key: config for key, config in sweep.configs.items() if not library.get(key)}
    unasked = {key: config for key, config in missing.items() if key not in queued}
    total = len(sweep.configs)
    summary = f"{plurals.count(total, 'run')}, {total - len(missing):,} done"
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            label,
            key=f"start:{name}",
            type="primary" if primary else "secondary",
            icon=":material/play_arrow:",
            disabled=not unasked or access.is_read_only(),
        )
        if not missing:
            st.caption(f"{summary}: nothing is left to train.")
        elif access.is_read_only():
            st.caption(f"{summary}. {access.READ_ONLY}")
        elif not unasked:
            st.caption(f"{summary}, and the rest are in the queue.")
        elif len(unasked) < len(missing):
            st.caption(f"{summary}. This adds {cost(unasked, len(missing))}")
        else:
            st.caption(f"{summary}, about {time_for(missing)}.")
    if pressed:
        with display.problems():
            submit(unasked, name)
            st.rerun()


def submit(configs: dict[str, RunConfig], name: str = "") -> None:
    submit_tasks(TrainingTask.of_each(configs, state.queue().store), name)


def submit_tasks(tasks: Sequence[ComputeTask[Any]], name: str = "") -> None:
    """Every page queues work through here. Without a name, it goes ahead of waiting sweeps."""
    if access.is_read_only():
        raise InputError(access.READ_ONLY)
    state.queue().submit(tasks, name, access.who(), state.pace())


def own_queued() -> set[str]:
    """Someone else's request does not count, since they may withdraw it."""
    return {job.id for job in state.queue().active() if job.is_wanted_by(access.who())}


def offer_baseline(
    config: RunConfig, name: str = "ERM baseline", seeds: Collection[int] = (0,)
) -> None:
    """For a task on which ERM has not been trained, or not with these seeds."""
    try:
        sweep = with_seeds([baseline_config(config)], seeds)
    except InputError as error:  # a stored run is shown without its data too
        st.caption(f"ERM cannot be trained here to compare. {display.message(error)}")
        return
    with display.problems():
        offer(sweep, name, "Train ERM to compare", primary=False)


def offer_missing_baseline(kinds: Iterable[Sequence[RunConfig]]) -> None:
    """For the first of these sets of seeds that ERM lacks. One seed can stand beside any other."""
    for configs in (configs for configs in kinds if configs[0].method != "erm"):
        erm, seeds = state.library().baseline(configs[0]), [config.seed for config in configs]
        if not erm or (len(seeds) > 1 and set(seeds) - {run.config.seed for run in erm.runs}):
            offer_baseline(configs[0], seeds=seeds)
            return


def with_seeds(configs: Iterable[RunConfig], seeds: Collection[int]) -> Sweep:
    every = (config.with_values(seed=seed) for config in configs for seed in seeds)
    return Sweep({run_id(config): config for config in every})


def offer_again(run: Run, key: str | None = None) -> None:
    """For a shipped run, whose copy in the user's store will have weights."""
    if not run.shipped or access.is_read_only():
        return
    if st.button("Train this run", key=key, icon=":material/play_arrow:"):
        with display.problems():
            submit({run.id: run.config})
            st.rerun()


def cost(unasked: Mapping[str, RunConfig], missing: int) -> str:
    """What a button would add to the queue, and how many of the missing runs are there already."""
    queued = missing - len(unasked)
    rest = f" {queued:,} more {'is' if queued == 1 else 'are'} in the queue." if queued else ""
    return f"{plurals.count(len(unasked), 'run')}, about {time_for(unasked)}.{rest}"


def time_for(configs: Mapping[str, RunConfig]) -> str:
    return state.time_for(list(map(estimate.modelled_seconds, configs.values())))
