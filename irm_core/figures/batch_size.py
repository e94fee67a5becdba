"""Average accuracy and gap against batch size."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.figures import style
from irm_core.figures.setting import evenly_spaced
from irm_core.figures.tradeoff import whiskers
from irm_core.results import measures
from irm_core.results.groups import SeedGroup
from irm_core.results.naming import number_text, phrase
from irm_core.results.slices import Axis
from irm_core.scores.betas import DEFAULT_GRID, Grid

HEIGHT = 310


def batch_size_figure(
    groups: Sequence[SeedGroup],
    sizes: Sequence[Any],
    measure: Literal["average", "gap"],
    grid: Grid = DEFAULT_GRID,
) -> Figure:
    """A line for each method. The axis has all the `sizes`, so that results fill in."""
    ticks = sorted(set(sizes), key=lambda size: math.inf if size == "full" else size)
    drawn, title = (measures.GAP, "Gap (points)") if measure == "gap" else measures.headline(groups)
    traces, sentences = [], [f"{title} against batch size."]
    for method in dict.fromkeys(group.config.method for group in groups if group.scores):
        own = {g.config.batch_size: g for g in groups if g.config.method == method and g.scores}
        spreads = {
            size: s for size in ticks if size in own and (s := drawn.over_seeds(own[size], grid))
        }
        found = [spreads.get(size) for size in ticks]
        label, colour = _label(next(iter(own.values()))), style.colour_of(method)
        traces.append(
            {
                "type": "scatter",
                "name": style.plain(label),
                "x": list(range(len(ticks))),
                "y": [spread and 100 * spread.mean for spread in found],
                "error_y": whiskers(found, colour),
                "text": [_length(own[size]) if size in own else "" for size in ticks],
                "hovertemplate": "%{y:.1f} after %{text}",
                "mode": "lines+markers",
                "line": {"color": colour, "width": 3},
                "marker": {"symbol": style.symbol_of(method), "size": 10},
                "cliponaxis": False,
            }
        )
        figures = (f"{100 * s.mean:.0f} at {number_text(size)}" for size, s in spreads.items())
        sentences.append(f"{label}: {', '.join(figures)}.")
    scale = {"ticksuffix": "", "range": [-2, 102]} if measure == "gap" else _accuracy_scale(traces)
    return style.finish(
        traces,
        " ".join(sentences),
        height=HEIGHT,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        hovermode="x unified",
        xaxis=evenly_spaced(Axis("batch_size", tuple(ticks)), 0.3),
        yaxis=style.percent_axis(title, **scale),
    )


def _accuracy_scale(traces: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """From 45 to 80% unless a result lies outside, so that the axis seldom moves."""
    values = [value for trace in traces for value in trace["y"] if value is not None]
    return {"range": [min([50, *values]) - 5, max([75, *values]) + 5], "dtick": 10}


def _label(group: SeedGroup) -> str:
    oracle = " · oracle selection" * (group.config.selection == "oracle")
    return methods.title_of(group.config.method) + oracle


def _length(group: SeedGroup) -> str:
    run = group.runs[0]
    return f"{phrase('steps', run.steps)}, {phrase('epochs', round(run.epochs, 1))}"
