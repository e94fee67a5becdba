"""Naming, deleting and restoring the runs that are ticked in the list."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from irm_core.common import plurals
from irm_core.results.groups import SeedGroup, told_apart
from irm_core.runs import Run
from irm_core.runs.store import MAX_NAME_LENGTH
from irm_core.runs.trash import Trash
from irm_core.ui import access, controls, dialogs, display, shell, state, url
from irm_core.ui.views import picker, run_list

_MOST_LISTED = 8


def buttons(chosen: Sequence[Run]) -> None:
    count = plurals.count(len(chosen), "run")
    refusal = access.why_not_manage()
    with st.container(horizontal=True, vertical_alignment="center"):
        for verb, icon, ask in (
            ("Name", "edit", _ask_for_name),
            ("Delete", "delete", _ask_to_delete),
        ):
            label, blocked = f"{verb} {count}" if chosen else verb, bool(refusal or not chosen)
            # `disabled` binds only the browser.
            pressed = st.button(label, icon=f":material/{icon}:", disabled=blocked, help=refusal)
            if pressed and not blocked:
                dialogs.show(label, partial(ask, chosen))
        if 0 < len({run.group_key for run in chosen}) <= picker.MAX_CHOSEN:
            shell.link("compare", "Compare", icon="compare_arrows", runs=picker.keys_of(chosen))
        if len(chosen) == 1:
            shell.link("run", "Replay", icon="replay", id=chosen[0].id)


def deleted() -> None:
    """Undo for the last deletion, and a panel with every deleted run."""
    if access.why_not_manage() or not (runs := _trash().runs()):
        return
    if last := [run for run in runs if run.id in url.notes().get("deleted", ())]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"Deleted {plurals.count(len(last), 'run')}.", width="stretch")
            undone = st.button("Undo", icon=":material/undo:")
        if undone:
            _restore(last)
    with controls.panel("Deleted runs", "delete") as is_open:
        if is_open:
            _offer_to_restore(runs)


def _offer_to_restore(runs: Sequence[Run]) -> None:
    chosen = run_list.select(runs, "deleted") or runs
    which = plurals.count(len(chosen), "run") if chosen is not runs else f"all {len(runs):,}"
    with st.container(horizontal=True):
        pressed = st.button(f"Restore {which}", icon=":material/undo:")
        if st.button(f"Remove {which} for good", icon=":material/delete_forever:"):
            dialogs.show("Remove for good?", partial(_ask_to_remove, chosen))
    if pressed:
        _restore(chosen)


def _restore(runs: Sequence[Run]) -> None:
    with display.problems():
        _trash().restore([run.id for run in runs])
        st.rerun()


def _ask_for_name(chosen: Sequence[Run]) -> None:
    _list(chosen)
    with st.form("name", border=False):
        name = st.text_input("Name", chosen[0].name, max_chars=MAX_NAME_LENGTH, key="new-name")
        st.caption("The name appears in lists, legends and exports. Leave it empty to remove it.")
        if st.form_submit_button("Save", type="primary"):
            with display.problems():
                state.library().store.rename([run.id for run in chosen], name)
                run_list.untick()
                dialogs.close()


def _ask_to_delete(chosen: Sequence[Run]) -> None:
    _list(chosen)
    st.markdown("You can restore them from **Deleted runs**, at the foot of this page.")
    if _confirmed(f"Yes, delete {plurals.count(len(chosen), 'run')}"):
        with display.problems():
            ids = {run.id for run in chosen}
            _trash().put(ids)
            url.notes()["deleted"] = ids
            run_list.untick()
            dialogs.close()


def _ask_to_remove(runs: Sequence[Run]) -> None:
    _list(runs)
    st.markdown("Results, history and weights are removed from the disk. This cannot be undone.")
    if _confirmed(f"Yes, remove {plurals.count(len(runs), 'run')}"):
        with display.problems():
            _trash().remove([run.id for run in runs])
            dialogs.close()


def _confirmed(label: str) -> bool:
    with st.container(horizontal=True):
        confirmed = st.button(label, type="primary")
        if st.button("Keep"):
            dialogs.close()
    return confirmed


def _list(runs: Sequence[Run]) -> None:
    lines = _lines(runs[:_MOST_LISTED])
    if len(runs) > len(lines):
        lines.append(f"and {len(runs) - len(lines):,} more")
    st.markdown("\n".join(f"- {line}" for line in lines))


def _lines(runs: Sequence[Run]) -> list[str]:
    """Markdown that tells each run from any other."""
    groups = [SeedGroup(run.group_key, (run,)) for run in runs]
    titles = told_apart([f"{group.title} · {group.seeds}" for group in groups], groups)
    pairs = zip(titles, runs, strict=True)
    return [f"{display.plain(title)} :gray[{display.plain(run.id[:6])}]" for title, run in pairs]


def _trash() -> Trash:
    return state.library().trash
