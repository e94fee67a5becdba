"""The user's runs as a list: filtering, naming and deleting them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from irm_core import methods
from irm_core.common import plurals
from irm_core.results import verdicts
from irm_core.results.comparison import dataset_titles, number_text, phrase
from irm_core.results.verdicts import VERDICTS
from irm_core.runs.run import Run, short_hash
from irm_core.runs.store import MAX_NAME_LENGTH
from irm_core.ui import access, controls, display, shell, state, url
from irm_core.ui.views import picker

_NAMED_IN_QUESTION = 8
_POINTS = st.column_config.NumberColumn(format="%.1f")
_OPTIONAL = ("Held-out %", "Worst group %")
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(_OPTIONAL, _POINTS),
    "Average %": _POINTS,
    "Gap": _POINTS,
    "Worst %": _POINTS,
    "Steps": st.column_config.NumberColumn(format="%,d"),
    "Weight": st.column_config.NumberColumn(format="%g", help="The penalty weight."),
    "Trained": st.column_config.DatetimeColumn(format="distance"),
}


def filtered(runs: Sequence[Run]) -> list[tuple[Run, str]]:
    """The runs that pass the filters, each with its name."""
    search, *menus = st.columns(4)
    with search:
        words = controls.text("Search", "search", placeholder="name or id").casefold().split()
    filters: list[tuple[str, Callable[[Run], Any], Callable[[str], str]]] = [
        ("dataset", lambda run: run.config.dataset, lambda name: phrase("dataset", name)),
        ("method", lambda run: run.config.method, methods.title_of),
        ("verdict", lambda run: run.verdict, _verdict_title),
    ]
    passing = list(runs)
    for (name, value_of, title_of), column in zip(filters, menus, strict=True):
        # A filter outlives the last run that matched it, or deleting would bring up others.
        linked = [value for value in (url.get(name) or "").split(",") if value]
        titles = {value: title_of(value) for value in sorted({*map(value_of, runs), *linked})}
        with column:
            wanted = controls.choices(name.capitalize(), name, titles, placeholder="any")
        passing = [run for run in passing if not wanted or value_of(run) in wanted]
    named = ((run, run.name) for run in passing)
    return [(r, name) for r, name in named if all(w in f"{name} {r.id}".casefold() for w in words)]


def select(named: Sequence[tuple[Run, str]]) -> list[Run]:
    titles = dataset_titles([run.config for run, _ in named])
    frame = pd.DataFrame([_row(*pair, title) for pair, title in zip(named, titles, strict=True)])
    frame = frame.drop(columns=[name for name in _OPTIONAL if frame[name].isna().all()])
    frame["Trained"] = pd.to_datetime(frame["Trained"], errors="coerce", utc=True, format="ISO8601")
    # Ticks are row numbers. If the rows change they must go, or they would point at other runs.
    event = st.dataframe(
        frame,
        key=f"runs-{short_hash([run.id for run, _ in named])}",
        hide_index=True,
        column_config=_COLUMNS,
        placeholder="",
        on_select="rerun",
        selection_mode="multi-row",
    )
    return [named[row][0] for row in event.selection.rows]


def actions(chosen: Sequence[Run]) -> None:
    count = plurals.count(len(chosen), "run")
    refusal = access.why_not_manage()
    with st.container(horizontal=True):
        for verb, icon, ask in (
            ("Name", "edit", _ask_for_name),
            ("Delete", "delete", _ask_to_delete),
        ):
            label, blocked = f"{verb} {count}" if chosen else verb, bool(refusal or not chosen)
            # `disabled` binds only the browser.
            pressed = st.button(label, icon=f":material/{icon}:", disabled=blocked, help=refusal)
            if pressed and not blocked:
                ask(chosen)
        keys = list(dict.fromkeys(run.group_key for run in chosen))
        if 0 < len(keys) <= picker.MAX_CHOSEN:
            shell.link("compare", "Compare", icon="compare_arrows", runs=",".join(keys))
        if len(chosen) == 1:
            shell.link("run", "Replay", icon="replay", id=chosen[0].id)


def report_damaged(damaged: Mapping[str, str]) -> None:
    if damaged:
        with st.expander(f"{plurals.count(len(damaged), 'folder')} could not be read"):
            st.text("\n".join(f"{name}: {reason}" for name, reason in damaged.items()))


@st.dialog("Name")
def _ask_for_name(chosen: Sequence[Run]) -> None:
    with st.form("name", border=False):
        name = st.text_input("Name", chosen[0].name, max_chars=MAX_NAME_LENGTH)
        st.caption("The name appears in lists, legends and exports. Leave it empty to remove it.")
        if st.form_submit_button("Save", type="primary"):
            with display.problems():
                state.library().store.rename([run.id for run in chosen], name)
                st.rerun()


@st.dialog("Delete for good?")
def _ask_to_delete(chosen: Sequence[Run]) -> None:
    lines = [
        display.plain(f"{run.name or run.method_title}, seed {run.config.seed}")
        for run in chosen[:_NAMED_IN_QUESTION]
    ]
    if len(chosen) > len(lines):
        lines.append(f"and {len(chosen) - len(lines):,} more")
    st.markdown("\n".join(f"- {line}" for line in lines))
    st.markdown("Results, history and weights are removed from the disk. This cannot be undone.")
    with st.container(horizontal=True):
        confirmed = st.button(f"Yes, delete {plurals.count(len(chosen), 'run')}", type="primary")
        if st.button("Keep"):
            st.rerun()
    if confirmed:
        with display.problems():
            state.library().store.delete([run.id for run in chosen])
            st.rerun()


def _verdict_title(name: str) -> str:
    return VERDICTS[name].title if name in VERDICTS else name


def _row(run: Run, name: str, dataset: str) -> dict[str, Any]:
    config = run.config
    return {
        "Name": name,
        "Dataset": dataset,
        "Method": run.method_title + " (oracle)" * (config.selection == "oracle"),
        "Seed": config.seed,
        "Verdict": verdicts.title(run.score.judgement if run.score else None),
        "Held-out %": run.held_out_acc and 100 * run.held_out_acc,
        "Average %": 100 * run.avg_acc,
        "Gap": 100 * run.acc_gap,
        "Worst %": 100 * run.worst_acc,
        "Worst group %": run.worst_group_acc and 100 * run.worst_group_acc,
        "Batch": str(config.batch_size),
        "Steps": run.steps,
        "Weight": config.penalty_weight,
        "Width": config.hidden,
        "Recipe": config.recipe,
        "Training β or held out": config.held_out or number_text(config.train_betas or ()),
        "Trained": run.created,
        "Id": run.id,
    }
