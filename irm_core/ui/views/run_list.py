"""The user's runs as a list: filtering, sorting and ticking them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import streamlit as st

from irm_core import methods
from irm_core.common import plurals
from irm_core.exports import run_tables
from irm_core.exports.summary import Number
from irm_core.results.naming import phrase
from irm_core.runs.run import Run, short_hash
from irm_core.ui import controls, url

if TYPE_CHECKING:
    import pandas as pd

_LETTER_WIDTH, _WIDEST_NAME = 7, 400
_COLUMNS: dict[str, Any] = {
    "Method": st.column_config.TextColumn(pinned=True),
    "Seed": st.column_config.NumberColumn(format="%d"),
    "Steps": st.column_config.NumberColumn(format="%,d"),
    "Weight": st.column_config.NumberColumn(format="%g", help="The penalty weight."),
    "Width": st.column_config.NumberColumn(format="%d"),
    "Trained": st.column_config.DatetimeColumn(format="distance"),
}


def filtered(runs: Sequence[Run]) -> list[Run]:
    search, *menus = st.columns(4)
    with search:
        words = controls.text("Search", "search", placeholder="name or id").casefold().split()
    filters: list[tuple[str, Callable[[Run], str], Callable[[str], str]]] = [
        ("dataset", lambda run: run.config.dataset, lambda name: phrase("dataset", name)),
        ("method", lambda run: run.config.method, methods.title_of),
        (
            "verdict",
            lambda run: run.badge.lower().replace(" ", "-"),
            lambda name: name.replace("-", " ").capitalize(),
        ),
    ]
    passing = list(runs)
    for (name, value_of, title_of), column in zip(filters, menus, strict=True):
        # A filter outlives the last run that matched it, or deleting would bring up others.
        linked = [value for value in (url.get(name) or "").split(",") if value]
        titles = {value: title_of(value) for value in sorted({*map(value_of, runs), *linked})}
        with column:
            wanted = controls.choices(name.capitalize(), name, titles, placeholder="any")
        passing = [run for run in passing if not wanted or value_of(run) in wanted]
    return [run for run in passing if all(w in f"{run.name} {run.id}".casefold() for w in words)]


def select(runs: Sequence[Run], place: str = "runs") -> list[Run]:
    """The ticked ones. `place` tells a page's lists apart.

    The browser forgets its own sorting whenever the rows change. So a click on a heading picks that
    column, and the rows are sorted here, by what the address says.
    """
    frame, looks = _sorted_frame(runs)
    runs = [runs[row] for row in frame.index]
    # Ticks are places in the table, so any change of rows would leave them on other runs. Changed
    # rows get a new table, whose ticks are set from the ids.
    notes = url.notes().setdefault("lists", {}).setdefault(place, {"ticked": set()})
    rows = [(run.id, name) for run, name in zip(runs, frame["Name"], strict=True)]
    key = f"{place}-{short_hash(rows, url.get('sort'), url.notes().get('unticked'))}"
    if notes.get("table") != key:
        ticked = [row for row, run in enumerate(runs) if run.id in notes["ticked"]]
        notes.update(table=key, rows=ticked)
    event = st.dataframe(
        frame.reset_index(drop=True),
        key=key,
        hide_index=True,
        column_config=looks,
        placeholder="",
        on_select="rerun",
        selection_mode=["multi-row", "single-column"],
        selection_default={"selection": {"rows": notes["rows"]}},
    )
    chosen = [runs[row] for row in event.selection.rows]
    if chosen or not event.selection.columns:  # picking a column may clear the ticks
        notes["ticked"] = {run.id for run in chosen}
    for heading in event.selection.columns:
        url.put("sort", "-" * (url.get("sort") == heading) + heading)
        st.rerun()
    return chosen


def _sorted_frame(runs: Sequence[Run]) -> tuple["pd.DataFrame", dict[str, Any]]:
    """With the look of each column. Its index is each run's place in `runs`."""
    import pandas as pd  # see preloading.py

    table = run_tables.run_list(runs)
    values = [[c.value if isinstance(c, Number) else str(c) for c in row] for row in table.rows]
    frame = pd.DataFrame(values, columns=list(table.header))
    frame["Trained"] = pd.to_datetime(frame["Trained"], errors="coerce", utc=True, format="ISO8601")
    figures = compress(table.header, table.holds(Number))
    looks = dict.fromkeys(figures, st.column_config.NumberColumn(format="%.1f")) | _COLUMNS
    width = min(_LETTER_WIDTH * (frame["Name"].str.len().max() + 4), _WIDEST_NAME)
    looks["Name"] = st.column_config.TextColumn(width=max(int(width), 80), pinned=True)
    order = url.get("sort") or ""
    if (heading := order.removeprefix("-")) in frame:
        is_rising = heading == order
        frame = frame.sort_values(heading, ascending=is_rising, kind="stable", key=_rank)
        looks[heading] = looks.get(heading, {}) | {"label": f"{heading} {'↓↑'[is_rising]}"}
    return frame, looks


def _rank(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Batch 64 comes before 256, and the full batch last."""
    if column.name == "Batch":
        return column.replace("full", "inf").astype(float)
    return column.str.casefold() if column.name == "Name" else column


def untick() -> None:
    url.notes().update(lists={}, unticked=url.notes().get("unticked", 0) + 1)


def report_damaged(damaged: Mapping[str, str]) -> None:
    if damaged:
        with st.expander(f"{plurals.count(len(damaged), 'folder')} could not be read"):
            st.text("\n".join(f"{name}: {reason}" for name, reason in damaged.items()))
