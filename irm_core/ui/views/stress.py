"""A run's stress test: the kept result beside ERM's, or a button that queues it."""

import base64
from functools import partial

import streamlit as st

from irm_core import datasets
from irm_core.auditing import stressing
from irm_core.auditing.column_findings import has_columns
from irm_core.auditing.stressing.result import StressRow
from irm_core.common import spreadsheet
from irm_core.datasets.shifts.bundled import BundledDataset
from irm_core.execution.stress_task import StressTask
from irm_core.exports import stress as tables
from irm_core.figures.stress import stress_figure
from irm_core.runs import Run
from irm_core.ui import access, answer, display, exporting, state
from irm_core.ui.views import sweeps


def task_ids(run: Run) -> list[str]:
    """For `live.panel`, which says why one failed."""
    return [StressTask(own).id for own in _with_erm(run)]


def of_run(run: Run) -> None:
    if not run.score or has_columns(run):
        return
    st.subheader("Stress test", anchor="stress")
    if reason := stressing.why_not(run):
        st.caption(display.message(reason))
        if run.shipped and isinstance(datasets.DATASETS.get(run.config.dataset), BundledDataset):
            sweeps.offer_again(run, key="again-for-stress")
        return
    runs = _with_erm(run)
    own, *beside = found = [stressing.kept(each) for each in runs]
    if own:
        _table(run, own, next(iter(beside), None))
    else:
        st.markdown(
            "A flat curve covers one known shortcut. See how this model does when the images are "
            "recoloured, rotated, noisy, blurred or moved."
        )
    if missing := [each for each, result in zip(runs, found, strict=True) if not result]:
        _offer(missing, "Add ERM beside it" if own else "Run the stress test")
    elif len(runs) == 1 and run.config.method != "erm":
        st.caption("ERM appears beside it once ERM has been trained on this task.")
        sweeps.offer_baseline(run.config, "ERM for the stress test")


def _with_erm(run: Run) -> list[Run]:
    erm = None if stressing.why_not(run) else state.library().baseline_with_weights(run)
    return [run, erm] if erm else [run]


def _table(run: Run, own: stressing.Stress, erm: stressing.Stress | None) -> None:
    table = tables.summary(run.method_title, own, erm)
    st.markdown(display.plain(own.headline))
    drawn = {run.method_title: (run.config.method, own)} | ({"ERM": ("erm", erm)} if erm else {})
    display.chart(stress_figure(drawn), key="stress-test")
    rows = [
        [display.plain(title), _picture(row), *map(display.plain, figures)]
        for row, (title, *figures) in zip(own.rows, table.rows, strict=True)
    ]
    first, *others = map(display.plain, table.header)
    numbers = [{"run": name} | row for name, (_, found) in drawn.items() for row in found.to_json()]
    contents = partial(spreadsheet.to_csv, numbers, list(numbers[0]))
    with answer.folded("Every shift"), st.container(key="stress"):
        display.table(rows, table.title, [first, "Images", *others])
        st.caption(display.plain(f"{table.note} These results never steer training."))
        exporting.download("Stress test as CSV", f"stress-{run.id}.csv", contents)


def _picture(row: StressRow) -> str:
    source = f"data:image/png;base64,{base64.b64encode(row.picture).decode()}"
    return f"![Shifted test images]({source})"


def _offer(runs: list[Run], label: str) -> None:
    unasked = [task for task in map(StressTask, runs) if task.id not in sweeps.own_queued()]
    with st.container(horizontal=True, vertical_alignment="center"):
        disabled = not unasked or access.is_read_only()
        pressed = st.button(label, icon=":material/science:", disabled=disabled)
        if access.is_read_only():
            st.caption(access.READ_ONLY)
        elif not unasked:
            st.caption("It is in the queue, and goes on if you leave this page.")
        elif not isinstance(datasets.get(runs[0].config.dataset), BundledDataset):
            st.caption(f"It scores about {stressing.SAMPLE} test images, which can take minutes.")
    if pressed:
        with display.problems():
            sweeps.submit_tasks(unasked)
            st.rerun()
