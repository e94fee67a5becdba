"""Average accuracy or gap as a curve over any one setting."""

from collections.abc import Sequence
from typing import Any, Literal

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.figures.tradeoff import whiskers
from irm_core.results.groups import SeedGroup
from irm_core.results.naming import phrase
from irm_core.results.slices import Axis, slices
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid

HEIGHT = 320


def setting_figure(
    groups: Sequence[SeedGroup],
    axis: Axis,
    measure: Literal["average", "gap"],
    grid: Grid = DEFAULT_GRID,
) -> Figure:
    """A line for each kind of run. One that lacks the setting, as ERM a penalty, is level."""
    scores = [score for group in groups for score in group.scores]
    drawn = (
        catalogue.GAP.over(grid, scores) if measure == "gap" else catalogue.ranking(scores, grid)
    )
    title = style.axis_title(drawn)
    lines = slices([group for group in groups if group.scores], [axis.name])
    places, traces = list(range(len(axis.values))), []
    sentences = [f"{title} against {axis.title.lower()}."]
    for line, dash in zip(lines, style.dashes([line.method for line in lines]), strict=True):
        level, colour = line.groups.get((None,)), style.colour_of(line.method)
        found = [line.groups.get((value,), level) for value in axis.values]
        spreads = [group.spread(drawn, grid) if group else None for group in found]
        traces.append(
            {
                "type": "scatter",
                "name": style.plain(line.label),
                "x": places,
                "y": [spread and 100 * spread.mean for spread in spreads],
                "error_y": {} if level else whiskers(spreads, colour),
                "mode": "lines" if level else "lines+markers",
                "line": {"color": colour, "width": 1.5 if level else 3, "dash": dash},
                "marker": {"symbol": style.symbol_of(line.method), "size": 10},
                "cliponaxis": False,
                "text": [_length(group) if group else "" for group in found],
                "hovertemplate": "%{y:.1f} after %{text}",
            }
        )
        pairs = zip(axis.texts, spreads, strict=True)
        figures = ", ".join(
            f"{100 * spread.mean:.0f} at {text}" for text, spread in pairs if spread
        )
        sentences.append(f"{line.label}: {figures}.")
    scale = {"ticksuffix": "", "range": [-2, 102]} if measure == "gap" else _steady_scale(traces)
    return style.finish(
        traces,
        " ".join(sentences),
        height=HEIGHT + 20 * max(len(traces) - 3, 0),
        margin={"l": 8, "r": 16, "t": 8, "b": 8},
        hovermode="x unified",
        xaxis=evenly_spaced(axis, 0.3),
        yaxis=style.percent_axis(title, **scale),
    )


def _steady_scale(traces: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """From 45 to 80% unless a result lies outside, so that the axis seldom moves as they arrive."""
    values = [value for trace in traces for value in trace["y"] if value is not None]
    return {"range": [min([50, *values]) - 5, max([75, *values]) + 5], "dtick": 10}


def _length(group: SeedGroup) -> str:
    run = group.runs[0]
    return f"{phrase('steps', run.steps)}, {phrase('epochs', round(run.epochs, 1))}"


def evenly_spaced(axis: Axis, margin: float) -> dict[str, object]:
    """Swept values are few and may be words, so each gets a tick, at 0, 1, 2 and so on."""
    return {
        "title": {"text": style.plain(axis.title)},
        "tickvals": list(range(len(axis.values))),
        "ticktext": [style.plain(text).replace(" (", "<br>(") for text in axis.texts],
        "range": [-margin, len(axis.values) - 1 + margin],
        "fixedrange": True,
        "zeroline": False,
    }
