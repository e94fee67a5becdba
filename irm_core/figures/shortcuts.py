"""Accuracy over the β values of two shortcuts."""

from collections.abc import Sequence
from statistics import fmean

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.figures.cells import COLOURS, INK
from irm_core.scores.crossing import CORNERS
from irm_core.scores.shortcuts import TwoShortcutScore

_STEPS = 20


def both_betas_figure(
    scores: Sequence[TwoShortcutScore], trained_at: Sequence[tuple[float, float]], title: str
) -> Figure:
    """The mean over these seeds. `trained_at` has both β values of each training environment."""
    first, second = (shortcut.name for shortcut in scores[0].by_shortcut)
    corners = {at: 100 * fmean(score.accuracy_at(*at) for score in scores) for at in CORNERS}

    def accuracy(x: float, y: float) -> float:
        return sum((x if a else 1 - x) * (y if b else 1 - y) * z for (a, b), z in corners.items())

    betas = [step / _STEPS for step in range(_STEPS + 1)]
    heat = {
        "type": "heatmap",
        "x": betas,
        "y": betas,
        "z": [[accuracy(x, y) for x in betas] for y in betas],
        "zmin": 0,
        "zmax": 100,
        "colorscale": COLOURS,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "ticksuffix": "%", "dtick": 25},
        "hovertemplate": f"{_axis_title(first)} %{{x}}<br>{_axis_title(second)} %{{y}}<br>"
        "Accuracy %{z:.1f}%<extra></extra>",
    }
    training = {
        "type": "scatter",
        "name": "training environments",
        "mode": "markers",
        "x": [x for x, _ in trained_at],
        "y": [y for _, y in trained_at],
        "marker": {"size": 11, "color": "#FFFFFF", "line": {"color": INK, "width": 2}},
        "hovertemplate": "Trained at %{x}, %{y}<extra></extra>",
    }
    figures = [
        {"x": x, "y": y, "text": f"<b>{z:.0f}%</b>", "showarrow": False}
        | {"xanchor": "right" if x else "left", "yanchor": "top" if y else "bottom"}
        | {"font": {"color": INK, "size": 15}, "xshift": 4 if x else -4, "yshift": 4 if y else -4}
        for (x, y), z in corners.items()
    ]
    sentences = [f"{z:.0f}% at {first} β {x} and {second} β {y}." for (x, y), z in corners.items()]
    return style.finish(
        [heat, training],
        " ".join([f"Accuracy of {title} over both β values.", *sentences]),
        height=350,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        annotations=figures,
        xaxis=_axis(first),
        yaxis=_axis(second),
    )


def _axis_title(name: str) -> str:
    return f"Test β of the {style.plain(name)}"


def _axis(name: str) -> dict[str, object]:
    edge = 0.5 / _STEPS
    look = {"range": [-edge, 1 + edge], "dtick": 0.25, "showgrid": False, "zeroline": False}
    return {"title": {"text": _axis_title(name)}, **look}
