"""The user's runs as a list: filtering and ticking them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from irm_core import methods
from irm_core.common import plurals
from irm_core.results import verdicts
from irm_core.results.naming import dataset_titles, number_text, phrase
from irm_core.results.verdicts import VERDICTS
from irm_core.runs.run import Run, short_hash
from irm_core.ui import controls, url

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
    import pandas as pd  # see preloading.py

    titles = dataset_titles([run.config for run, _ in named])
    frame = pd.DataFrame([_row(*pair, title) for pair, title in zip(named, titles, strict=True)])
    frame = frame.drop(columns=[name for name in _OPTIONAL if frame[name].isna().all()])
    frame["Trained"] = pd.to_datetime(frame["Trained"], errors="coerce", utc=True, format="ISO8601")
    # Ticks are places in the browser's sorted table, so any change of rows would leave them on
    # other runs. Changed rows get a new table, whose ticks are set from the ids.
    notes, rows = url.notes(), [(run.id, name) for run, name in named]
    key = f"runs-{short_hash(rows, notes.get('unticked'))}"
    if notes.get("table") != key:
        ticked = notes.get("ticked", ())
        notes["table"], notes["rows"] = key, [n for n, row in enumerate(rows) if row[0] in ticked]
    event = st.dataframe(
        frame,
        key=key,
        hide_index=True,
        column_config=_COLUMNS,
        placeholder="",
        on_select="rerun",
        selection_mode="multi-row",
        selection_default={"selection": {"rows": notes["rows"]}},
    )
    chosen = [named[row][0] for row in event.selection.rows]
    notes["ticked"] = {run.id for run in chosen}
    return chosen


def untick() -> None:
    url.notes().update(ticked=set(), unticked=url.notes().get("unticked", 0) + 1)


def report_damaged(damaged: Mapping[str, str]) -> None:
    if damaged:
        with st.expander(f"{plurals.count(len(damaged), 'folder')} could not be read"):
            st.text("\n".join(f"{name}: {reason}" for name, reason in damaged.items()))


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
