"""The user's runs as a list: filtering and ticking them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any

import streamlit as st

from irm_core import methods
from irm_core.common import plurals
from irm_core.exports import run_tables
from irm_core.exports.summary import Number
from irm_core.results.naming import phrase
from irm_core.runs.run import Run, short_hash
from irm_core.ui import controls, url

_COLUMNS: dict[str, Any] = {
    "Seed": st.column_config.NumberColumn(format="%d"),
    "Steps": st.column_config.NumberColumn(format="%,d"),
    "Weight": st.column_config.NumberColumn(format="%g", help="The penalty weight."),
    "Width": st.column_config.NumberColumn(format="%d"),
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
        ("verdict", lambda run: run.verdict, lambda name: name.replace("-", " ").capitalize()),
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

    table = run_tables.run_list([run for run, _ in named])
    values = [[c.value if isinstance(c, Number) else str(c) for c in row] for row in table.rows]
    frame = pd.DataFrame(values, columns=list(table.header))
    figures = compress(table.header, table.holds(Number))
    looks = dict.fromkeys(figures, st.column_config.NumberColumn(format="%.1f")) | _COLUMNS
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
        column_config=looks,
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
