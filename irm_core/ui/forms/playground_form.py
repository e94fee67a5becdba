"""The Playground's controls. Each changes its own setting, and the rest stay at the preset."""

import streamlit as st

from irm_core import methods
from irm_core.common import checks
from irm_core.config import RunConfig, parsing
from irm_core.config.run_config import MAX_SEED
from irm_core.datasets.two_cues import TwoCues
from irm_core.results.glossary import FIELD_HELP, TERMS
from irm_core.ui import controls

DEFAULT_METHOD = "irmv1"
WEIGHTS = (0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6)
# ERM is always shown, and Grayscale trains on other points than those that are shown.
_NOT_OFFERED = ("erm", "grayscale")
# A position in one run's replay means nothing in the next.
_REPLAY = ("step",)


def config() -> RunConfig:
    """The resolved config of the chosen method."""
    task = RunConfig.of_dataset(TwoCues.name)
    titles = {
        name: method.title
        for name, method in methods.available().items()
        if name not in _NOT_OFFERED
    }
    with st.container(horizontal=True, gap="medium", key="playground-controls"):
        forgets = (*_REPLAY, "penalty_weight")
        method = controls.choice("Method", "method", titles, DEFAULT_METHOD, forgets=forgets)
        preset = task.with_values(method=method).resolve()
        betas = [
            _share(f"Training β{'₁₂'[place]}", f"beta_{place + 1}", beta, 1.0, TERMS["beta"])
            for place, beta in enumerate(preset.train_betas or ())
        ]
        noise = _share(
            "Label noise", "label_noise", preset.label_noise or 0.0, 0.5, FIELD_HELP["label_noise"]
        )
        weight, seed = _weight(preset), _seed()
    changed = preset.with_values(
        train_betas=betas, label_noise=noise, penalty_weight=weight, seed=seed
    )
    return changed.resolve()


def _share(label: str, name: str, default: float, high: float, meaning: str) -> float:
    def read(text: str) -> float:
        return controls.snapped(checks.number(label, parsing.value(text), 0, high))

    bound = controls.bind(name, default, read, "{:g}".format, _REPLAY)
    chosen = st.slider(label, 0.0, high, step=controls.BETA_STEP, help=meaning, **bound)
    return controls.snapped(chosen)


def _weight(preset: RunConfig) -> float | None:
    label = "Penalty weight"
    if preset.penalty_weight is None:
        reason = f"{methods.title_of(preset.method)} has no penalty."
        st.select_slider(label, ["none", " "], disabled=True, help=reason)
        return None

    def read(text: str) -> float:
        return checks.number(label, parsing.value(text), 0, WEIGHTS[-1])

    bound = controls.bind("penalty_weight", preset.penalty_weight, read, "{:.10g}".format, _REPLAY)
    stops = sorted({*WEIGHTS, preset.penalty_weight, bound["value"]})
    return float(
        st.select_slider(
            label, stops, format_func="{:,.10g}".format, help=FIELD_HELP["penalty_weight"], **bound
        )
    )


def _seed() -> int:
    def read(text: str) -> int:
        return checks.whole("seed", parsing.value(text), 0, MAX_SEED)

    bound = controls.bind("seed", 0, read, str, _REPLAY)
    return int(st.number_input("Seed", 0, MAX_SEED, help=FIELD_HELP["seed"], **bound))
