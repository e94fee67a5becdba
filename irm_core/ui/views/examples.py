"""Example images: the shift between training and test, and what trained models answer."""

from contextlib import suppress
from functools import lru_cache
from operator import ne

import streamlit as st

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

_PROBES = 2 * len(PROBE_LABELS)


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
    """The same images in both colours, with this model's answers beside those of trained ERM.

    They are the answers at the checkpoint `now`, if it has recorded them. It tells whether the
    run's dataset has such images.
    """
    dataset = datasets.DATASETS.get(run.config.dataset)
    if not (isinstance(dataset, BundledDataset) and run.score):
        return False
    title = methods.title_of(run.config.method)
    if len(now.probes) == _PROBES:
        given = {f"{title} at step {now.step:,}": now.probes}
    elif final := _final_probes(dataset, run):
        given = {title: final}
        st.caption("These are the trained model's answers. This run kept no earlier ones.")
    else:
        st.caption("Showing its answers needs its weights, and this run came without them.")
        sweeps.offer_again(run)
        return True
    baseline = state.library().erm_beside(run.config)
    of_erm = (_final_probes(dataset, seed) for seed in (baseline.runs if baseline else ()))
    if erm := next(filter(None, of_erm), None):
        given["ERM"] = erm
    said = {name: _by_colour(probes) for name, probes in given.items()}
    for colour in (0, 1):
        in_colour = {name: by_colour[colour] for name, by_colour in said.items()}
        images = dataset.probe_images()
        st.html(digits.answer_sheet(dataset, images, PROBE_LABELS, colour, in_colour))
    changes = (
        f"{display.plain(name)} changes {sum(map(ne, one, other))} of {len(one)} answers"
        for name, (one, other) in said.items()
    )
    st.markdown(f"When only the colour changes, {', and '.join(changes)}. ✗ marks a wrong one.")
    return True


def _by_colour(probes: bytes) -> tuple[list[int], list[int]]:
    said = [int(chance >= 128) for chance in probes]
    return said[: len(PROBE_LABELS)], said[len(PROBE_LABELS) :]


@lru_cache(maxsize=64)
def _recorded_probes(run: Run) -> bytes:
    with suppress(IrmLabError):  # its own page says that its history is damaged
        for entry in run.history():
            if entry.step == run.selected_step and len(entry.probes) == _PROBES:
                return entry.probes
    return b""


def _final_probes(dataset: BundledDataset, run: Run) -> bytes:
    """From the history, or else from the weights, which takes torch and so some seconds."""
    if (recorded := _recorded_probes(run)) or not run.has_weights:
        return recorded
    return _asked(dataset, run)


@lru_cache(maxsize=64)
def _asked(dataset: BundledDataset, run: Run) -> bytes:
    with st.spinner("Asking the model"):
        from irm_core.batches.predicting import probe

        return probe(run.load_model(), dataset.probes())
