"""Choosing among stored runs."""

from collections.abc import Iterable
from itertools import islice

import streamlit as st

from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.results.groups import SeedGroup, told_apart
from irm_core.results.naming import task_of
from irm_core.runs import Run
from irm_core.ui import controls, state, url

NEWEST_OFFERED = 150
NEWEST_SHOWN = 3
MAX_CHOSEN = 16


def groups() -> list[SeedGroup]:
    """A menu of the newest runs, the shipped ones and any that the link names, seeds folded."""
    library, listing = state.library(), state.library().listing()
    own = library.exactly(listing.own)
    shipped = [g for g in listing.groups.values() if any(run.shipped for run in g.runs)]
    default = _default(own)
    known = {group.key: group for group in (*own[:NEWEST_OFFERED], *shipped, *default, *_linked())}
    titles = told_apart([group.title for group in known.values()], list(known.values()))
    keys = controls.choices(
        "Runs",
        "runs",
        dict(zip(known, titles, strict=True)),
        [group.key for group in default],
        help="Runs that differ only in their seed count as one, and get a band.",
        select_all=False,
    )
    url.pin("runs", ",".join(group.key for group in default))
    if len(own) > NEWEST_OFFERED:
        st.caption(f"The menu has your newest {NEWEST_OFFERED} of {len(own):,}.")
    if len(keys) > MAX_CHOSEN:
        st.warning(f"A chart holds {MAX_CHOSEN} curves, so only the first {MAX_CHOSEN} are shown.")
    return [known[key] for key in keys[:MAX_CHOSEN]]


def has_betas(chosen: list[SeedGroup]) -> bool:
    """Whether the test range means anything for them."""
    return not chosen or any(group.config.train_betas for group in chosen)


def _default(own: list[SeedGroup]) -> list[SeedGroup]:
    if not own:
        return state.library().groups_of(EXPERIMENTS["headline"].sweep().configs)
    alike = (group for group in own if task_of(group.config) == task_of(own[0].config))
    return list(islice(alike, NEWEST_SHOWN))


def _linked() -> list[SeedGroup]:
    keys = [key for key in (url.get("runs") or "").split(",") if key]
    found = [group for key in keys if (group := state.library().group(key))]
    if absent := len(keys) - len(found):
        st.warning(
            f"{absent} of the runs in the link {'is' if absent == 1 else 'are'} not in this "
            "store. A link shows runs only on the server that holds them."
        )
        url.put("runs", ",".join(group.key for group in found))
    return found


def keys_of(runs: Iterable[Run]) -> str:
    """For a link that shows these runs, and averages no other seed into them."""
    return ",".join(group.key for group in state.library().exactly(runs))
