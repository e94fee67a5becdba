"""A table of results on a page."""

import streamlit as st

from irm_core.exports.summary import Number, Summary, VerdictCell
from irm_core.ui import answer, display

_ROWS_IN_VIEW = 12
_MOST_ROWS = 200


def draw(summary: Summary, *, with_note: bool = True) -> None:
    # The verdict comes beside each row's name, where a phone still shows it.
    is_verdict = summary.holds(VerdictCell)
    order = sorted(range(len(is_verdict)), key=lambda place: place > 0 and not is_verdict[place])
    header, *rows = (
        [markdown(row[place]) for place in order]
        for row in (summary.header, *summary.rows[:_MOST_ROWS])
    )
    with st.container(height=480 if len(rows) > _ROWS_IN_VIEW else "content", border=False):
        display.table(rows, summary.title, header)
    if len(summary.rows) > _MOST_ROWS:
        st.caption(f"These are the first {_MOST_ROWS} of {len(summary.rows):,}. Exports have all.")
    if with_note and summary.note:
        st.caption(display.plain(summary.note))


def markdown(cell: str) -> str:
    if isinstance(cell, VerdictCell):
        return answer.badge(cell.judgement, cell.remarks)
    if isinstance(cell, Number):  # an interval may move to the next line, but only whole
        return display.plain(cell).replace(" ", "\u00a0").replace("\u00a0\\(", " \\(")
    return display.plain(cell)
