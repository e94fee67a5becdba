"""Accuracy across test environments: a line against β, or a bar for each natural domain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.results.groups import SeedGroup, Spread, group_labels
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import Score, ShiftScore
from irm_core.scores.uncertainty import Uncertainty

_PATTERNS = {"solid": "", "dash": "/", "dot": ".", "dashdot": "x"}
# It shows on every bar, also on ERM's grey, and on a light or a dark page.
_WHISKER = "#565C6B"
# An exact standard deviation is slow, and each redraw asks for the same ones.
_spread = lru_cache(maxsize=4096)(Spread.of)


@dataclass(frozen=True)
class Series:
    """One line, or one set of bars: a score for each seed."""

    label: str
    method: str
    scores: Sequence[Score]
    train_betas: Sequence[float] = ()

    @property
    def has_betas(self) -> bool:
        return self.scores[0].has_betas


def series_of(groups: Sequence[SeedGroup]) -> list[Series]:
    """A series for each group that has a finished run, labelled by what sets it apart."""
    return [
        Series(label, group.config.method, group.scores, group.train_betas)
        for group, label in zip(groups, group_labels(groups), strict=True)
        if group.scores
    ]


def accuracy_figure(series: Sequence[Series], grid: Grid = DEFAULT_GRID, **layout: Any) -> Figure:
    """Whichever of the two figures suits the first series."""
    if series and not series[0].has_betas:
        return domain_bars(series, **layout)
    return beta_curves(series, grid, **layout)


def beta_curves(series: Sequence[Series], grid: Grid = DEFAULT_GRID, **layout: Any) -> Figure:
    """The mean over seeds, in a band of one standard deviation. The axes never move."""
    series = [entry for entry in series if entry.has_betas]
    traces = beta_traces(series, grid)
    lines = (trace["y"] for trace in traces if "name" in trace)
    sentences = [
        f"{entry.label}: {y[0]:.0f}% at β = {grid[0]:g}, {y[-1]:.0f}% at β = {grid[-1]:g}."
        for entry, y in zip(series, lines, strict=True)
    ]
    guides = [*_levels(series), *_training_marks(series)]
    shared = {
        "xaxis": {
            "title": {"text": _beta_title(series)},
            "range": [0, 1],
            "nticks": 11,
            "tickangle": 0,
            "hoverformat": ".2f",
            "fixedrange": True,
            "zeroline": False,
        },
        "yaxis": style.percent_axis("Accuracy"),
        "shapes": [shape for shape, _ in guides],
        "annotations": [note for _, note in guides if note],
        "hovermode": "x unified",
        # Room for the usual labels. Plotly draws twice if it has to widen a margin.
        "margin": {"l": 72, "r": 56, "t": 50, "b": 55},
    }
    description = " ".join(["Accuracy against test β.", *sentences])
    return style.finish(traces, description, **(shared | layout))


def beta_traces(series: Sequence[Series], grid: Grid) -> list[dict[str, Any]]:
    """The bands and second shortcuts, and then the lines, of the series that have a β."""
    series = [entry for entry in series if entry.has_betas]
    bands, lines = [], []
    for entry, dash in zip(series, style.dashes([entry.method for entry in series]), strict=True):
        curves = [[100 * value for value in score.accuracies(grid)] for score in entry.scores]
        points = [_spread(point) for point in zip(*curves, strict=True)]
        if len(curves) > 1:
            ends = [(p.mean - (p.sd or 0), p.mean + (p.sd or 0)) for p in points]
            bands.append(band(entry.label, style.colour_of(entry.method), grid, ends))
        if _second_of(entry):
            bands.append(_second_line(entry, grid))
        lines.append(_line(entry, grid, points, dash))
    return [*bands, *lines]


def _beta_title(series: Sequence[Series]) -> str:
    names = (shortcut.name for entry in series for shortcut in entry.scores[0].by_shortcut)
    title = f"Test β: how often the {next(names, 'shortcut')} is wrong"
    second = next(filter(None, map(_second_of, series)), "")
    return style.plain(title + f" (dotted: the {second})" * bool(second))


def _second_of(entry: Series) -> str:
    """The name of its second shortcut, if that has a curve. The verdict may be of that one."""
    return next((name for name, own in entry.scores[0].by_shortcut[1:] if own.has_betas), "")


def _second_line(entry: Series, grid: Grid) -> dict[str, Any]:
    curves = (score.by_shortcut[1].score.accuracies(grid) for score in entry.scores)
    name = style.plain(f"{entry.label}, by {_second_of(entry)}")
    return {
        "type": "scatter",
        "legendgroup": entry.label,
        "x": list(grid),
        "y": [100 * fmean(point) for point in zip(*curves, strict=True)],
        "mode": "lines",
        "line": {"color": style.colour_of(entry.method), "width": 2, "dash": "2px,4px"},
        "showlegend": False,
        "hovertemplate": f"%{{y:.1f}}%<extra>{name}</extra>",
    }


def domain_bars(series: Sequence[Series], **layout: Any) -> Figure:
    """The mean over seeds, with whiskers of one standard deviation; for one seed, of 95%."""
    series = [entry for entry in series if not entry.has_betas]
    bars, sentences, ticks = [], [], {}
    short = style.short(p["environment"] for entry in series for p in entry.scores[0].curve())
    for entry, dash in zip(series, style.dashes([entry.method for entry in series]), strict=True):
        by_domain: dict[str, list[float]] = {}
        for score in entry.scores:
            for point in score.curve():
                domain, role = point["environment"], "held out" if point["held_out"] else "train"
                name = f"{domain} ({role})"
                ticks[style.plain(name)] = f"{short[domain]}<br>({role})"
                by_domain.setdefault(name, []).append(100 * point["acc"])
        spreads = {name: Spread.of(values) for name, values in by_domain.items()}
        pattern = {"shape": _PATTERNS.get(dash, "-")}
        bars.append(
            {
                "type": "bar",
                "name": style.plain(entry.label),
                "x": [style.plain(name) for name in spreads],
                "y": [spread.mean for spread in spreads.values()],
                "error_y": _whiskers(entry, list(spreads.values())) | {"color": _WHISKER},
                "marker": {"color": style.colour_of(entry.method), "pattern": pattern},
                "hovertemplate": "%{y:.1f}%",
            }
        )
        figures = ", ".join(f"{spread.mean:.0f}% on {name}" for name, spread in spreads.items())
        sentences.append(f"{entry.label}: {figures}.")
    shared = {
        "xaxis": {"type": "category", "fixedrange": True, "labelalias": ticks},
        "yaxis": style.percent_axis("Accuracy"),
        "barmode": "group",
        "hovermode": "x unified",
    }
    description = " ".join(["Accuracy on each domain.", *sentences])
    return style.finish(bars, description, **(shared | layout))


def _whiskers(entry: Series, spreads: Sequence[Spread]) -> dict[str, Any]:
    first, *others = entry.scores
    if others or not first.uncertainty:
        return {"array": [spread.sd for spread in spreads]}
    return interval_whiskers(first, first.uncertainty)


def interval_whiskers(score: Score, uncertainty: Uncertainty) -> dict[str, Any]:
    points = list(zip(score.accuracies(), uncertainty.curve(DEFAULT_GRID), strict=True))
    return {
        "array": [100 * (span.high - acc) for acc, span in points],
        "arrayminus": [100 * (acc - span.low) for acc, span in points],
    }


def _line(entry: Series, grid: Grid, points: Sequence[Spread], dash: str) -> dict[str, Any]:
    last = len(grid) - 1
    return {
        "type": "scatter",
        "name": style.plain(entry.label),
        "legendgroup": entry.label,
        "x": list(grid),
        "y": [point.mean for point in points],
        "mode": "lines+markers",
        "line": {"color": style.colour_of(entry.method), "width": 3, "dash": dash},
        "marker": {
            "symbol": style.symbol_of(entry.method),
            "size": [10 if index in (0, last) else 0 for index in range(len(grid))],
            "opacity": 1,
            "line": {"width": 0},
        },
        "cliponaxis": False,
        "hovertemplate": "%{y:.1f}%",
    }


def band(label: str, colour: str, grid: Grid, ends: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Around the line with this label, from the low end at each β to the high one."""
    lower, upper = zip(*ends, strict=True)
    return {
        "type": "scatter",
        "legendgroup": label,
        "x": [*grid, *reversed(grid)],
        "y": [*upper, *reversed(lower)],
        "mode": "none",
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.2,
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _levels(series: Sequence[Series]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Chance and ceiling. Runs on different tasks have their own, so there may be several."""
    scores = [score for entry in series for score in entry.scores if isinstance(score, ShiftScore)]
    levels = []
    for name in ("chance", "ceiling"):
        near: dict[int, list[float]] = {}
        for score in scores:
            near.setdefault(round(20 * getattr(score, name)), []).append(getattr(score, name))
        levels += [style.level(100 * fmean(values), name) for values in near.values()]
    return levels


def _training_marks(series: Sequence[Series]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    betas = sorted({beta for entry in series for beta in entry.train_betas})
    look = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    line = {"color": style.GUIDE, "width": 1, "dash": "dash"}
    note = {"yref": "paper", "y": 0.02, "xanchor": "left", "text": "training β"}
    return [
        (
            look | {"x0": beta, "x1": beta, "line": line},
            note | {"x": beta} | style.annotation_look() if beta == betas[-1] else {},
        )
        for beta in betas
    ]
