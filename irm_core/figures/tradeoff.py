"""Average accuracy against gap. The best runs are at the top left."""

from collections.abc import Sequence
from typing import Any

from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.figures import style
from irm_core.results.groups import SeedGroup, Spread, group_labels
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Measure
from irm_core.scores.judgement import VERDICT_MARGIN

MOST_NAMED = 8
"""With more groups than this, the legend names the methods and hovering names the group."""
_SYMBOLS = (
    "square-open",
    "diamond-open",
    "triangle-up-open",
    "star",
    "hexagram-open",
    "cross",
    "x",
)


def tradeoff_figure(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> Figure:
    """A point for each group, with whiskers of one standard deviation over its seeds."""
    labelled = {label: g for label, g in zip(group_labels(groups), groups, strict=True) if g.scores}
    entries: dict[str, dict[str, SeedGroup]] = {}
    for label, group in labelled.items():
        name = label if len(labelled) <= MOST_NAMED else methods.title_of(group.config.method)
        entries.setdefault(name, {})[label] = group
    scores = [score for group in groups for score in group.scores]
    headline = catalogue.ranking(scores, grid)
    title, word = style.axis_title(headline), headline.title.lower()
    traces: list[dict[str, Any]] = []
    seen: list[str] = []
    for name, members in entries.items():
        method = next(iter(members.values())).config.method
        symbol = (style.symbol_of(method), *_SYMBOLS)[seen.count(method)]
        traces.append(
            _points(name, members, headline, grid, style.colour_of(method), symbol)
            | {"hovertemplate": f"%{{text}}<br>{word} %{{y:.1f}}%, gap %{{x:.1f}}<extra></extra>"}
        )
        seen.append(method)
    sentences = [
        f"{label}: {word} {spread.percent()}%, gap {group.gap(grid).percent()}."
        for label, group in labelled.items()
        if (spread := group.spread(headline, grid))
    ]
    flat = {"type": "rect", "x0": 0, "x1": 100 * VERDICT_MARGIN, "yref": "paper", "y0": 0, "y1": 1}
    corner = {"x": 0, "xanchor": "left", "yref": "paper", "y": 1, "text": " ↖ better"}
    guessing = [
        {"x": 100 * group.gap(grid).mean, "y": 100 * spread.mean, "text": "learned nothing"}
        | {"xanchor": "left", "xshift": 8, "yshift": 10}
        for group in labelled.values()
        if group.judgement and group.judgement.stays_near_chance
        if (spread := group.spread(headline, grid))
    ]
    widest = max((x for trace in traces for x in trace["x"]), default=80)
    return style.finish(
        traces,
        " ".join([f"{title} against gap.", *sentences]),
        margin={"l": 8, "r": 16, "t": 8, "b": 8},
        shapes=[flat | {"fillcolor": style.GUIDE, "opacity": 0.12, "line": {"width": 0}}],
        annotations=[note | style.annotation_look() for note in (corner, *guessing[:MOST_NAMED])],
        xaxis={
            "title": {"text": style.axis_title(catalogue.GAP.over(grid, scores))},
            "range": [0, max(10, 1.15 * widest)],
            "fixedrange": True,
            "zeroline": False,
        },
        yaxis=style.percent_axis(title, **_fitted_scale(traces)),
    )


def _fitted_scale(traces: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Room around the accuracies, so that a tenth of a point never looks like a lot."""
    values = [value for trace in traces for value in trace["y"] if value is not None] or [50, 75]
    return {"range": [max(min(values) - 5, -1), min(max(values) + 5, 100.4)], "dtick": None}


def whiskers(spreads: Sequence[Spread | None], colour: str) -> dict[str, Any]:
    reaches = [spread and spread.sd and 100 * spread.sd for spread in spreads]
    return {"array": reaches, "color": colour, "thickness": 1}


def _points(
    name: str,
    members: dict[str, SeedGroup],
    headline: Measure,
    grid: Grid,
    colour: str,
    symbol: str,
) -> dict[str, Any]:
    gaps = [group.gap(grid) for group in members.values()]
    averages = [group.spread(headline, grid) for group in members.values()]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": style.plain(name),
        "x": [100 * gap.mean for gap in gaps],
        "y": [average and 100 * average.mean for average in averages],
        "error_x": whiskers(gaps, colour),
        "error_y": whiskers(averages, colour),
        "text": [style.plain(label) for label in members],
        "marker": {"color": colour, "symbol": symbol, "size": 12},
        "cliponaxis": False,
    }
