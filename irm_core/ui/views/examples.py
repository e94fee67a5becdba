"""Example images: the shift between training and test, and what trained models answer."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from irm_core import datasets, methods
from irm_core.common import IrmLabError
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.marked_mnist import MarkedMnist
from irm_core.datasets.shifts.bundled import PROBE_LABELS, BundledDataset
from irm_core.figures import digits
from irm_core.runs import Run
from irm_core.scores.checkpoint import Checkpoint
from irm_core.ui import display, state
from irm_core.ui.views import sweeps


def shift() -> None:
    for heading, beta, skip in (
        ("**In training**, β = 0.1: colour is mostly right", 0.1, 0),
        ("**In a changed world**, β = 0.9: it is mostly wrong", 0.9, 10),
    ):
        with st.container(gap="xsmall"):
            st.markdown(heading)
            st.html(digits.environment(ColoredMnist(), beta, skip))


def marks() -> None:
    st.html(digits.two_shortcuts(MarkedMnist()))


def answers(run: Run, now: Checkpoint) -> bool:
    """This model's answers beside trained ERM's, as each shortcut changes. False if it has none.

    They are the answers at the checkpoint `now`, if it has recorded them.
    """
    dataset = datasets.DATASETS.get(run.config.dataset)
    if not (isinstance(dataset, BundledDataset) and run.score):
        return False
    title = methods.title_of(run.config.method)
    if _is_whole(dataset, now.probes):
        given = {f"{title} at step {now.step:,}": now.probes}
    elif final := _final_probes(dataset, run):
        given = {title: final}
        st.caption("These are the trained model's answers. This run kept no earlier ones.")
    else:
        st.caption("Showing its answers needs its weights, and this run came without them.")
        sweeps.offer_again(run)
        return True
    baseline = state.library().baseline_beside(run.config)
    of_erm = (_final_probes(dataset, seed) for seed in (baseline.runs if baseline else ()))
    if erm := next(filter(None, of_erm), None):
        given["ERM"] = erm
    said = {name: _by_sheet(probes) for name, probes in given.items()}
    for place, sheet in enumerate(dataset.probe_sheets()):
        on_it = {name: own[place].tolist() for name, own in said.items()}
        st.html(digits.answer_sheet(dataset, sheet, on_it))
    st.markdown(f"{display.plain(_changes(said))} ✗ marks a wrong one.")
    return True


def _by_sheet(probes: bytes) -> NDArray[np.bool_]:
    return np.frombuffer(probes, np.uint8).reshape(-1, len(PROBE_LABELS)) >= 128


def _changes(said: Mapping[str, NDArray[np.bool_]]) -> str:
    counts: dict[str, list[str]] = defaultdict(list)
    for name, (blue, yellow, *others) in said.items():
        changed = {"only the colour changes": blue != yellow}
        for moved in others:  # in the wrong colour
            changed["the mark is wrong too"] = moved != np.where(PROBE_LABELS, blue, yellow)
        for cause, own in changed.items():
            counts[cause].append(f"{name} changes {own.sum()} of {len(own)} answers")
    return " ".join(f"When {cause}, {', and '.join(own)}." for cause, own in counts.items())


def _is_whole(dataset: BundledDataset, probes: bytes) -> bool:
    return len(probes) == len(PROBE_LABELS) * len(dataset.probe_sheets())


@lru_cache(maxsize=64)
def _recorded_probes(run: Run) -> bytes:
    with suppress(IrmLabError):  # its own page says that its history is damaged
        return next((own.probes for own in run.history() if own.step == run.selected_step), b"")
    return b""


def _final_probes(dataset: BundledDataset, run: Run) -> bytes:
    """From the history, or else from the weights, which takes torch and so some seconds."""
    if _is_whole(dataset, recorded := _recorded_probes(run)):
        return recorded
    return _asked(dataset, run) if run.has_weights else b""


@lru_cache(maxsize=64)
def _asked(dataset: BundledDataset, run: Run) -> bytes:
    with st.spinner("Asking the model"):
        from irm_core.batches.predicting import probe

        return probe(run.load_model(), dataset.probes())
