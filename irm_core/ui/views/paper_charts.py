"""The paper's three figures, drawn from our records."""

import streamlit as st

from irm_core.experiments.grid import LENGTHS
from irm_core.experiments.shipped import BATCH_SIZES
from irm_core.figures.curves import beta_curves, series_of
from irm_core.figures.setting import setting_figure
from irm_core.paper import designs
from irm_core.paper.records import Results, runs_in
from irm_core.results.glossary import FIELD_HELP
from irm_core.results.groups import SeedGroup, group_by_seed
from irm_core.results.slices import Axis
from irm_core.ui import controls, display
from irm_core.ui.views import batch_size


def draw(name: str, results: Results) -> None:
    """A table has no chart."""
    if results and name in _CHARTS:
        _CHARTS[name](results)


def _groups(results: Results, *start: str) -> list[SeedGroup]:
    places = [place for place in results if place[: len(start)] == start]
    return group_by_seed(runs_in(results, places))


def _figure1(results: Results) -> None:
    with st.container(horizontal=True, gap="large"):
        hold = batch_size.hold(LENGTHS)
        titles = {name: name.capitalize() for name in designs.FIGURE1_ESTIMATORS}
        estimator = controls.segments(
            "Estimator", "estimator", titles, help=FIELD_HELP["estimator"]
        )
    batch_size.charts(_groups(results, hold, estimator), BATCH_SIZES)


def _figure2(results: Results) -> None:
    groups = _groups(results, "quick")
    irm = [group for group in groups if group.config.method in designs.IRM_METHODS]
    left, right = st.columns(2)
    with left:
        display.chart(beta_curves(series_of([group for group in groups if group not in irm])))
    with right:
        figure = beta_curves(series_of(irm)).update_yaxes(range=[55, 77], dtick=5)
        display.chart(figure)
    st.caption("Left: baselines, and methods from elsewhere. Right: the paper's, on a finer scale.")


def _figure5(results: Results) -> None:
    groups = _groups(results)
    axis = Axis.of("hidden", (group.config for group in groups))
    left, right = st.columns(2)
    with left:
        display.chart(setting_figure(groups, axis, "average"))
    with right:
        display.chart(setting_figure(groups, axis, "gap"))


_CHARTS = {"figure1": _figure1, "figure2": _figure2, "figure5": _figure5}
