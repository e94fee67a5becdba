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
from irm_core.ui import controls, display, state, url

FRAME_SECONDS = 0.45
HEIGHT = 330


def player(run: Run, history: Sequence[Checkpoint]) -> int:
    """Returns the step in the URL. While it plays, the URL waits, so that Back stays useful."""
    by_step = {checkpoint.step: checkpoint for checkpoint in history}
    steps, position = list(by_step), f"playing:{run.id}"
    reported = run.selected_step if run.selected_step in by_step else steps[-1]
    baseline = state.library().baseline(run.config) if run.config.method != "erm" else None
    beside = series_of([baseline] if baseline else [])
    playing = position in st.session_state

    def nearest(text: str) -> int:
        step = checks.whole("step", parsing.value(text), 0, 10**9)
        return min(steps, key=lambda known: abs(known - step))

    def stop() -> None:
        step = steps[min(st.session_state.pop(position), len(steps) - 1)]
        url.put("step", None if step == reported else str(step))
        st.rerun()

    @st.fragment(run_every=FRAME_SECONDS if playing else None)
    def play() -> None:
        if position not in st.session_state:  # a timer may fire once more after the end
            st.rerun()
        with _row():
            if st.button("Pause", icon=":material/pause:", type="primary", width=100):
                stop()
            st.session_state[position] += 1
            if st.session_state[position] == len(steps):
                stop()
            st.session_state["frame"] = step = steps[st.session_state[position]]
            st.select_slider("Step", steps, key="frame", disabled=True)
        _frame(run, history, by_step[step], beside)

    if playing:
        with st.container():
            play()
        return reported
    with st.container(), st.container():
        with _row():
            pressed = st.button("Play", icon=":material/play_arrow:", type="primary", width=100)
            bound = controls.bind("step", reported, nearest, str)
            step: int = st.select_slider("Step", steps, **bound) if len(steps) > 1 else reported
        _frame(run, history, by_step[step], beside)
    if pressed:
        st.session_state[position] = -1 if step == reported else steps.index(step) - 1
        st.rerun()
    return step


def _row() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="medium")


def _frame(
    run: Run, history: Sequence[Checkpoint], now: Checkpoint, beside: Sequence[Series]
) -> None:
    label = f"{methods.title_of(run.config.method)} at step {now.step:,}"
    series = [*beside, Series(label, run.config.method, [now.score], run.config.train_betas or ())]
    left, right = st.columns(2, gap="large")
    with left:
        display.chart(accuracy_figure(series, height=HEIGHT), key="curve")
    with right:
        figure = over_time.accuracy_over_time(run, history, now.step, height=HEIGHT)
        display.chart(figure, key="accuracy")
    st.markdown(
        f"**Step {now.step:,}**{_phase(run, now.step)}: average {now.score.average():.1%}, "
        f"gap {100 * now.score.gap():.1f} points, worst {now.score.worst():.1%}.",
        help=" ".join(TERMS[term] for term in ("beta", "average", "gap", "worst", "warmup")),
    )


def _phase(run: Run, step: int) -> str:
    if run.penalty_starts is None:
        return ""
    if step > run.penalty_starts:
        return f", with the penalty on since step {run.penalty_starts:,}"
    return f", in the warm-up, which ends at step {run.penalty_starts:,}"
