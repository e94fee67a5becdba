"""A model of a table: the columns that it relies on, and its answers for new rows."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from irm_core.auditing import column_findings
from irm_core.common import plurals, spreadsheet
from irm_core.exports.columns import summary
from irm_core.results.glossary import FIELD_HELP
from irm_core.runs import Run
from irm_core.tables import read_table, sheet_names
from irm_core.ui import controls, display, exporting, result_table

_MOST_ANSWERS = 5


def of_run(run: Run) -> None:
    if not (run.has_weights and column_findings.has_columns(run)):
        return
    with controls.panel("Which columns does it rely on?", "view_column") as is_open:
        if is_open:
            with display.problems():
                explanation(_explained(run.id, run.created, run))
    answers(run)


@st.cache_data(max_entries=32, show_spinner="Shuffling and testing each column")
def _explained(key: str, created: str, _run: Run) -> list[column_findings.Record]:
    """The first two are here for the cache alone."""
    from irm_core.auditing import reliance

    return reliance.of_run(_run)


def explanation(records: Sequence[column_findings.Record], most: int | None = None) -> None:
    """The unstable columns come first."""
    whole = summary(records)
    st.markdown(display.plain(whole.headline), help=display.plain(whole.note))
    first = sorted(records, key=lambda record: not record["unstable"])[:most]
    result_table.draw(summary(first), with_note=False)


def answers(model: Run) -> None:
    about = "A table with the columns that the model was trained on. The file is not kept."
    if not (upload := st.file_uploader("Get answers for new rows", help=about)):
        return
    # Not in the address, where these names are the training table's.
    contents, sheet, encoding = upload.getvalue(), None, None
    if len(sheets := sheet_names(contents)) > 1:
        sheet = st.selectbox("Sheet", sheets, None, placeholder="automatic")
    elif not sheets:
        encoding = st.text_input("Encoding", placeholder="automatic", help=FIELD_HELP["encoding"])
    with display.problems():
        table = read_table(contents, name=upload.name, sheet=sheet, encoding=encoding or None)
        found = model.predict(table, with_ids=True)
        for name, count in found.attrs["unseen"].items():
            rows = plurals.count(count, "row")
            st.warning(f"{display.plain(name)} has a value that training never saw in {rows}.")
        first = found.head(_MOST_ANSWERS).itertuples(index=False)
        cells = [
            [f"{v:.3f}" if isinstance(v, float) else display.plain(v) for v in r] for r in first
        ]
        display.table(cells, "Answers", list(map(display.plain, found)))
        label = f"Answers for {plurals.count(len(found), 'row')}"
        text = partial(spreadsheet.to_csv, found.to_dict("records"))
        exporting.download(label, "answers.csv", text, type="primary")
