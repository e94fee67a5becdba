"""Offering the host the jobs that were in the queue when the server last stopped."""

from collections.abc import Iterable

import streamlit as st

from irm_core.common import plurals
from irm_core.config import RunConfig
from irm_core.results.groups import SeedGroup, group_by_seed
from irm_core.runs import Run
from irm_core.ui import access, display, links, shell, state, url

_MOST_LISTED = 6


def offer(*, on_train: bool = False) -> None:
    """On Train, Resume leads to a view of the resumed runs, and not of the form's."""
    # Its place stays when it goes, or the browser would build the rest of the page anew.
    queue, place = state.queue(), st.container()
    if access.why_not_manage() or not (configs := queue.interrupted()):
        return
    groups = _groups(configs.values())
    lines = [display.plain(f"{group.title} · {group.seeds}") for group in groups[:_MOST_LISTED]]
    if len(groups) > len(lines):
        lines.append(f"and {sum(len(group.runs) for group in groups[len(lines) :]):,} more")
    with place.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The server stopped with {plurals.count(len(configs), 'run')} in its queue:"
            + "".join(f"\n- {line}" for line in lines),
            width="stretch",
        )
        resume = st.button("Resume", type="primary", icon=":material/play_arrow:")
        forget = st.button("Discard")
    with place, display.problems():
        if resume:
            queue.resume()
            if on_train and len(groups) > 1:
                st.switch_page(shell.file_of("runs"))
            elif on_train:
                url.replace(links.to_train([run.config for run in groups[0].runs]))
        if forget:
            queue.forget_interrupted()
        if resume or forget:
            st.rerun()


def _groups(configs: Iterable[RunConfig]) -> list[SeedGroup]:
    return group_by_seed(Run.cancelled("", config) for config in configs)
