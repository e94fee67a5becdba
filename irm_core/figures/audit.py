"""An audit's curve or bars with their 95% intervals, beside stored runs."""

from collections.abc import Sequence
from typing import Any

from plotly.graph_objects import Figure

from irm_core.auditing import Audit
from irm_core.figures import style
from irm_core.figures.curves import Series, accuracy_figure, series_of
from irm_core.results.groups import SeedGroup
from irm_core.scores.betas import DEFAULT_GRID, Grid

COLOUR = "#6D68F0"


def audit_figure(
    audit: Audit, beside: Sequence[SeedGroup] = (), grid: Grid = DEFAULT_GRID
) -> Figure:
    """Runs of the other kind, with domains where the audit has β or the reverse, are left out."""
    figure = accuracy_figure([Series(audit.source, "", [audit.score]), *series_of(beside)], grid)
    own = next(trace for trace in figure.data if trace.name)
    points = audit.curve_rows(grid)
    if not audit.score.has_betas:
        _as_environments(figure, points)
        whiskers = {
            "array": [100 * (point["high"] - point["acc"]) for point in points],
            "arrayminus": [100 * (point["acc"] - point["low"]) for point in points],
        }
        own.update(marker_color=COLOUR, error_y=whiskers)
        return figure
    own.update(line_color=COLOUR, marker_symbol="circle")
    return figure.add_scatter(
        x=[*grid, *reversed(grid)],
        y=[100 * p["high"] for p in points] + [100 * p["low"] for p in reversed(points)],
        mode="none",
        fill="toself",
        fillcolor=COLOUR,
        opacity=0.2,
        legendgroup=own.legendgroup,
        showlegend=False,
        hoverinfo="skip",
    )


def _as_environments(figure: Figure, points: Sequence[dict[str, Any]]) -> None:
    """A table does not say what was trained on, so bars go by the environment's name alone."""
    held_out = [point["environment"] for point in points if point["held_out"]]
    for bars in figure.data:
        bars.x = [name.removesuffix(" (train)").removesuffix(" (held out)") for name in bars.x]
    figure.update_xaxes(
        labelalias={style.plain(n): f"{style.plain(n)} (held out)" for n in held_out}
    )
    figure.layout.meta = figure.layout.meta.replace(" (train)", "")
