"""The view of several runs: charts, the table, paired differences and exports."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import streamlit as st
from plotly.graph_objects import Figure

from irm_core.common import IrmLabError
from irm_core.exports import numbers, run_tables
from irm_core.exports.runs_report import comparison_report
from irm_core.figures import style
from irm_core.figures.curves import accuracy_figure, series_of
from irm_core.figures.heat_map import heat_map
from irm_core.figures.setting import setting_figure
from irm_core.figures.tradeoff import tradeoff_figure
from irm_core.results import differences, slices
from irm_core.results.groups import SeedGroup, labelled
from irm_core.results.naming import TASK_FIELDS, task_of
from irm_core.results.slices import Axis
from irm_core.runs import run_id
from irm_core.scores.betas import Grid
from irm_core.ui import answer, controls, display, exporting, result_table, url
from irm_core.ui.views import results, shortcuts, sweeps

MOST_CURVES = 8

_HEAT_MAP = (
    "A cell of a heat map gives the gap, and below it the average accuracy, or that of the "
    "held-out domain if there is one. Both are means over the seeds. "
    "A cell in which a seed collapsed or diverged has no colour."
)
_TRADEOFF = (
    "The shaded strip is a gap of at most 5 points. Near chance a small gap means nothing. "
    "Whiskers are one standard deviation over the seeds."
)


def choose_axes(groups: Sequence[SeedGroup]) -> list[Axis]:
    """Up to two of the settings in which the chosen runs differ."""
    titles = {name: slices.title_of(name) for name in slices.varied(groups)}
    if not titles:
        return []
    names = controls.choices(
        "Plot over",
        "over",
        titles,
        list(titles) if len(titles) <= 2 else [],
        help="One setting gives a curve, and two a heat map.",
    )
    if len(names) > 2:
        st.caption("Only the first two are used.")
    return [Axis.of(name, (group.config for group in groups)) for name in names[:2]]


def view(groups: Sequence[SeedGroup], axes: Sequence[Axis], grid: Grid, top: display.Place) -> None:
    """With no groups yet, it draws the empty axes that they will fill."""
    groups = results.opened(groups)
    maps = _heat_maps(groups, axes, grid)
    figures = maps | (_curves(groups, axes[0], grid) if axes and not maps else {})
    _draw(figures)
    if not groups:
        return
    overview = _overview(groups, grid)
    _draw(overview)
    answer.cards(labelled(groups), grid)
    notes = [*[_HEAT_MAP] * bool(maps), _TRADEOFF]
    with_length = any(axis.name == "batch_size" for axis in axes)
    results.details(groups, grid, with_length=with_length, terms=notes)

    files = {
        "runs": partial(numbers.runs_csv, [run for group in groups for run in group.runs], grid),
        "curves": partial(numbers.curves_csv, groups, grid),
    }
    if any(group.cells for group in groups):
        files["groups"] = partial(numbers.cells_csv, groups)
    compared = []
    if len(groups) == 1:
        with top:
            answer.of_groups(labelled(groups), grid)
    else:
        with answer.folded("Is the difference real?", "balance"):
            reference, pairings = _pairings(groups, axes, grid)
            compared.append(run_tables.differences(reference, pairings))
            result_table.draw(compared[0])
        with top:
            answer.headline(compared[0].headline)
        files["differences"] = partial(numbers.differences_csv, reference, pairings)
    charts = [*figures.values(), *overview.values()]
    report = partial(comparison_report, groups, charts, compared, grid, notes)
    exporting.panel(partial(run_tables.for_a_paper, groups, grid, compared), report, files)
    shortcuts.side_by_side(labelled(groups))


def _heat_maps(groups: Sequence[SeedGroup], axes: Sequence[Axis], grid: Grid) -> dict[str, Figure]:
    if len(axes) < 2:
        return {}
    parts = slices.slices(groups, [axis.name for axis in axes])
    return {
        f"heat-map-{number}": heat_map(part, axes[0], axes[1], grid)
        for number, part in enumerate((p for p in parts if None not in next(iter(p.groups))), 1)
    }


def _curves(groups: Sequence[SeedGroup], axis: Axis, grid: Grid) -> dict[str, Figure]:
    return {
        "average": setting_figure(groups, axis, "average", grid),
        "gap": setting_figure(groups, axis, "gap", grid),
    }


def _overview(groups: Sequence[SeedGroup], grid: Grid) -> dict[str, Figure]:
    figures = {"average-against-gap": tradeoff_figure(groups, grid)}
    every = series_of(groups) if len(groups) <= MOST_CURVES else []
    for name, has_betas in (("accuracy-by-beta", True), ("accuracy-by-domain", False)):
        if series := [entry for entry in every if entry.has_betas == has_betas]:
            figures[name] = accuracy_figure(series, grid)
    # A legend may take a line for each entry.
    height = style.HEIGHT + 24 * max(len(every) - 2, 0)
    return {name: figure.update_layout(height=height) for name, figure in figures.items()}


def _draw(figures: Mapping[str, Figure]) -> None:
    """Two to a row."""
    names = list(figures)
    for start in range(0, len(names), 2):
        row = names[start : start + 2]
        for name, column in zip(row, st.columns(len(row)), strict=True):
            with column:
                exporting.chart(figures[name], name)


def _pairings(
    groups: Sequence[SeedGroup], axes: Sequence[Axis], grid: Grid
) -> tuple[str, dict[str, differences.Pairing]]:
    by_label = labelled(groups)
    titles = {group.key: label for label, group in by_label.items()}
    if url.get("reference") not in titles:
        url.put("reference", None)
    erm = next((group.key for group in groups if group.config.method == "erm"), None)
    label = titles[controls.choice("Compare each run with", "reference", titles, erm, width=420)]
    reference = by_label.pop(label)
    pairings = {name: differences.paired(g, reference, grid) for name, g in by_label.items()}
    if any(len(pairing.seeds) < 2 for pairing in pairings.values()):
        st.info(
            "An interval needs the same two seeds on both sides, and five make it much tighter."
        )
    _offer_missing_seeds(groups)
    if any(task_of(group.config) != task_of(reference.config) for group in by_label.values()):
        is_meant = any(axis.name in TASK_FIELDS for axis in axes)
        say = st.caption if is_meant else st.warning
        say("These runs learn different tasks, so a difference is not the method's alone.")
    return label, pairings


def _offer_missing_seeds(groups: Sequence[SeedGroup]) -> None:
    """New seeds join neither a run of older code nor a choice of some seeds."""
    seeds = sorted({run.config.seed for group in groups for run in group.runs})
    short = [g.runs[0] for g in groups if len(g.runs) < len(seeds) and g.key == g.runs[0].group_key]
    with suppress(IrmLabError):  # their data may be gone
        if current := [run.config for run in short if run_id(run.config) == run.id]:
            sweep = sweeps.with_seeds(current, seeds)
            sweeps.offer(sweep, "Missing seeds", "Train the missing seeds", primary=False)
