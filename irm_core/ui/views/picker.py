"""Choosing among stored runs."""

from itertools import islice

import streamlit as st

from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.results.groups import SeedGroup, told_apart
from irm_core.results.naming import task_of
from irm_core.ui import controls, state, url

NEWEST_OFFERED = 150
NEWEST_SHOWN = 3
MAX_CHOSEN = 16


def groups() -> list[SeedGroup]:
    """A menu of the newest runs, the shipped ones and any that the link names, seeds folded."""
    known = state.library().listing().groups
    own = [group for group in known.values() if not group.shipped]
    linked = [known[key] for key in (url.get("runs") or "").split(",") if key in known]
    shipped = [group for group in known.values() if group.shipped]
    offered = list({g.key: g for g in (*own[:NEWEST_OFFERED], *shipped, *linked)}.values())
    titles = told_apart([group.title for group in offered], offered)
    default = [group.key for group in _default(own)]
    _drop_unknown(known)
    keys = controls.choices(
        "Runs",
        "runs",
        {group.key: title for group, title in zip(offered, titles, strict=True)},
        default,
        help="Runs that differ only in their seed count as one, and get a band.",
        select_all=False,
    )
    url.pin("runs", ",".join(default))
    if len(own) > NEWEST_OFFERED:
        st.caption(f"The menu has your newest {NEWEST_OFFERED} of {len(own):,}.")
    if len(keys) > MAX_CHOSEN:
        st.warning(f"A chart holds {MAX_CHOSEN} curves, so only the first {MAX_CHOSEN} are shown.")
    return [known[key] for key in keys[:MAX_CHOSEN]]


def _default(own: list[SeedGroup]) -> list[SeedGroup]:
    if not own:
        return state.library().groups_of(EXPERIMENTS["headline"].sweep().configs)
    alike = (group for group in own if task_of(group.config) == task_of(own[0].config))
    return list(islice(alike, NEWEST_SHOWN))


def _drop_unknown(known: dict[str, SeedGroup]) -> None:
    keys = [key for key in (url.get("runs") or "").split(",") if key]
    if absent := sum(key not in known for key in keys):
        st.warning(
            f"{absent} of the runs in the link {'is' if absent == 1 else 'are'} not in this "
            "store. A link shows runs only on the server that holds them."
        )
        url.put("runs", ",".join(key for key in keys if key in known))
