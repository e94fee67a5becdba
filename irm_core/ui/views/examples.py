"""Example images: the shift between training and test, and what trained models answer."""

from functools import lru_cache

import numpy as np
import streamlit as st

from irm_core import datasets, methods
from irm_core.common.lazy import torch
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.shifts.bundled import BundledDataset
from irm_core.figures import digits
from irm_core.runs import Run
from irm_core.ui import display, state
from irm_core.ui.views import sweeps

PER_LABEL = 3
_LABELS = [1] * PER_LABEL + [0] * PER_LABEL


def shift() -> None:
    for heading, beta, skip in (
        ("**In training**, β = 0.1: colour is nearly always right", 0.1, 0),
        ("**In a changed world**, β = 0.9: it is nearly always wrong", 0.9, 10),
    ):
        with st.container(gap="xsmall"):
            st.markdown(heading)
            st.html(digits.environment(ColoredMnist(), beta, skip))


def answers(run: Run) -> None:
    """The same images in both colours, with this model's answers beside ERM's."""
    dataset = datasets.DATASETS.get(run.config.dataset)
    if not (isinstance(dataset, BundledDataset) and run.score):
        return
    st.subheader("The same images in both colours", anchor=False)
    if not run.has_weights:
        st.caption("Showing its answers needs its weights, and this run came without them.")
        sweeps.offer_again(run)
        return
    baseline = state.library().baseline(run.config)
    erm = next((seed for seed in baseline.runs if seed.has_weights), None) if baseline else None
    models = {methods.title_of(run.config.method): run}
    if erm and run.config.method != "erm":
        models["ERM"] = erm
    # The first call imports torch, which takes seconds.
    with st.spinner("Asking the model"):
        given = {title: _answers(dataset, model) for title, model in models.items()}
    for colour, column in enumerate(st.columns(2, gap="large")):
        in_colour = {title: by_colour[colour] for title, by_colour in given.items()}
        column.html(digits.answer_sheet(dataset, _images(dataset), _LABELS, colour, in_colour))
    changes = (
        f"{display.plain(title)} changes {sum(np.not_equal(one, other))} of {len(one)} answers"
        for title, (one, other) in given.items()
    )
    st.markdown(f"When only the colour changes, {', and '.join(changes)}. ✗ marks a wrong one.")
    if not baseline and run.config.method != "erm":
        sweeps.offer_baseline(run.config)


def _images(dataset: BundledDataset) -> digits.Grey:
    return np.concatenate([digits.examples(dataset, label, PER_LABEL) for label in (1, 0)])


@lru_cache(maxsize=64)
def _answers(dataset: BundledDataset, run: Run) -> list[list[int]]:
    """For each colour, the answer to each image."""
    model, grey = run.load_model(), torch.from_numpy(_images(dataset))[:, None] / 255
    with torch.no_grad():
        logits = [model(grey * channels[:, None, None]) for channels in torch.eye(2)]
    return [(values[:, 0] > 0).long().tolist() for values in logits]
