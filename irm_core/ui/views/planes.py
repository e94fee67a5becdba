"""The points of two-cues and models' decision regions, on any page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from irm_core import datasets, methods
from irm_core.common.paths import ASSETS
from irm_core.config import RunConfig
from irm_core.datasets.two_cues import TwoCues
from irm_core.figures import planes
from irm_core.runs import Run
from irm_core.scores.checkpoint import Checkpoint
from irm_core.ui import shell

POINTS = (
    "The task is to tell circles from triangles. Circles are mostly on the right, in every "
    "environment. Being high is the shortcut: it holds only while β is small."
)
REGIONS = (
    "The shading is the model's answer, and the thick line is where that changes. "
    "Each percentage is its accuracy on new points at that β."
)

_KEY = "planes"
_PLANES = st.components.v2.component(
    _KEY,
    js=(ASSETS / "planes.js").read_text(encoding="utf-8"),
    css=(ASSETS / "planes.css").read_text(encoding="utf-8"),
)


def can_draw(config: RunConfig) -> bool:
    """A plug-in may have taken the dataset's name."""
    return isinstance(datasets.DATASETS.get(config.dataset), TwoCues)


def draw(scene: dict[str, Any], on_step: Callable[[Any], None] = lambda step: None) -> None:
    """A page has at most one. `on_step` hears where the visitor stops the scene's player."""
    _PLANES(key=_KEY, data=scene, on_step_change=lambda: on_step(st.session_state[_KEY].step))


def examples(config: RunConfig, test_beta: float) -> None:
    draw(planes.scene(config.resolve(), test_beta=round(test_beta, 2)))
    st.caption(f"{POINTS} Some labels are flipped, as they are in training.")
    shell.link("playground", "Watch models learn it", icon="scatter_plot")


def regions(run: Run, now: Checkpoint) -> None:
    """One run at one checkpoint. A run on another dataset draws nothing."""
    if not (can_draw(run.config) and planes.has_regions(now)):
        return
    method = methods.behind(run.config.method, run.revisions.get("method"))
    trained_on = method.data_config(run.config) if method else run.config
    st.subheader("Decision regions", anchor=False)
    draw(planes.scene(trained_on, [planes.Model(run.config.method, [now])]))
    st.caption(f"{POINTS} {REGIONS}")
