"""The user's stored runs: filter, name, export and delete them."""

import streamlit as st

from irm_core.common import plurals
from irm_core.exports.numbers import runs_csv
from irm_core.results.glossary import TERMS
from irm_core.ui import exporting, live, shell, state
from irm_core.ui.views import resuming, run_actions, run_list

shell.set_up("Runs")
resuming.offer()
live.panel()
runs = state.library().listing().own

if not runs:
    st.info("You have no runs yet. Each one that you train is kept, and is listed here.")
    shell.link("train", "Train a run", icon="play_circle")
elif listed := run_list.filtered(runs):
    chosen = run_list.select(listed)
    with st.container(horizontal=True, vertical_alignment="center"):
        run_actions.buttons(chosen)
        exported = chosen or listed
        label = f"{plurals.count(len(exported), 'run')} as CSV"
        exporting.download(label, "runs.csv", lambda: runs_csv(exported))
    st.caption(
        f"Showing {len(listed):,} of {plurals.count(len(runs), 'run')}. Tick some to name, compare "
        "or delete them, and click a heading to sort.",
        help=f"{TERMS['avg_acc']} {TERMS['acc_gap']} {TERMS['worst_acc']}",
    )
else:
    st.info("No run passes these filters.")
run_actions.deleted()
run_list.report_damaged(state.library().store.damaged)
