"""Scrubbing and playing through a run's checkpoints."""

from collections.abc import Sequence

import streamlit as st

from irm_core import methods
from irm_core.common import checks
from irm_core.config import parsing
from irm_core.figures import history as over_time
from irm_core.figures.curves import Series, accuracy_figure, series_of
from irm_core.results.glossary import TERMS
from irm_core.runs import Run
from irm_core.scores.checkpoint import Checkpoint
from irm_core.ui import answer, controls, display, state, url
from irm_core.ui.views import examples, planes

FRAME_SECONDS = 0.45
HEIGHT = 330


def player(run: Run, history: Sequence[Checkpoint]) -> None:
    """Play and a scrubber, over the view of one checkpoint. Only that is redrawn.

    While it plays, the URL waits, so that Back stays useful.
    """
    by_step = {checkpoint.step: checkpoint for checkpoint in history}
    steps, position, notes = list(by_step), f"playing:{run.id}", url.notes()
    reported = run.selected_step if run.selected_step in by_step else steps[-1]
    playing = position in notes

    def nearest(text: str) -> int:
        step = checks.whole("step", parsing.value(text), 0, 10**9)
        return min(steps, key=lambda known: abs(known - step))

    def stop() -> None:
        step = steps[min(notes.pop(position), len(steps) - 1)]
        url.put("step", None if step == reported else str(step))
        st.rerun()

    def advance() -> int:
        if position not in notes:  # a timer may fire once more after the end
            st.rerun()
        if st.button("Pause", icon=":material/pause:", type="primary", width=100):
            stop()
        notes[position] += 1
        if notes[position] == len(steps):
            stop()
        st.session_state["frame"] = step = steps[notes[position]]
        st.select_slider("Step", steps, key="frame", disabled=True)
        return step

    def scrub() -> int:
        url.redrawn()
        pressed = st.button("Play", icon=":material/play_arrow:", type="primary", width=100)
        bound = controls.bind("step", reported, nearest, str)
        step: int = st.select_slider("Step", steps, **bound) if len(steps) > 1 else reported
        if pressed:
            notes[position] = -1 if step == reported else steps.index(step) - 1
            st.rerun()
        return step

    @st.fragment(run_every=FRAME_SECONDS if playing else None)
    def replay() -> None:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="medium"):
            step = advance() if playing else scrub()
        with display.problems():
            _checkpoint(run, history, by_step[step])

    replay()


def _checkpoint(run: Run, history: Sequence[Checkpoint], now: Checkpoint) -> None:
    """What the slider moves most comes right below it: the regions, the curve and the answers."""
    planes.regions(run, now)
    baseline = state.library().baseline_beside(run.config)
    label = f"{methods.title_of(run.config.method)} at step {now.step:,}"
    # A checkpoint keeps no counts, and so nothing of a second shortcut.
    score = run.score if run.score and now.step == run.selected_step else now.score
    moving = Series(label, run.config.method, [score], run.config.train_betas or ())
    curve = accuracy_figure([*series_of([baseline] if baseline else []), moving], height=HEIGHT)
    curve.data[-1].meta = {"line": "moving"}
    left, right = st.columns(2, gap="large")
    with left:
        display.chart(curve, key="curve")
    with right:
        has_answers = examples.answers(run, now)
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        st.markdown(f"**At step {now.step:,}**{_phase(run, now.step)}", width="content")
        answer.figures([score])
    *others, risk, penalty = st.columns(3 if has_answers else 2, gap="large")
    with others[0] if others else right:
        st.subheader("Accuracy", anchor=False)
        display.chart(over_time.accuracy_over_time(run, history, now.step), key="accuracy")
    with risk:
        meaning = f"{TERMS['risk']} Each point is one batch."
        st.subheader("Risk in each environment", anchor=False, help=meaning)
        display.chart(over_time.risk_over_time(run, history, now.step), key="risk")
    with penalty:
        st.subheader("Penalty", anchor=False, help=f"{TERMS['penalty']} {TERMS['warmup']}")
        if any(checkpoint.penalty is not None for checkpoint in history):
            display.chart(over_time.penalty_over_time(run, history, now.step), key="penalty")
        else:
            st.caption("This run recorded no penalty.")


def _phase(run: Run, step: int) -> str:
    if run.penalty_starts is None:
        return ""
    if step > run.penalty_starts:
        return f", with the penalty on since step {run.penalty_starts:,}"
    return f", in the warm-up, which ends at step {run.penalty_starts:,}"
