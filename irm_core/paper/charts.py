"""One small chart for each claim's answer."""

from collections.abc import Callable, Sequence
from typing import Any

from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.experiments.grid import LENGTHS
from irm_core.experiments.shipped import BATCH_SIZES
from irm_core.figures import style
from irm_core.figures.setting import evenly_spaced
from irm_core.paper import designs
from irm_core.paper.claims import CLAIMS
from irm_core.paper.designs import Place
from irm_core.paper.measures import at_beta, by_seed
from irm_core.paper.records import Evidence, Results
from irm_core.paper.tables import RULES
from irm_core.results.groups import Spread
from irm_core.results.slices import Axis
from irm_core.scores.betas import DEFAULT_GRID, USUAL_TEST_BETA
from irm_core.scores.catalogue import AVERAGE, Measure

_LAYOUT: dict[str, Any] = {"height": 290, "margin": {"l": 8, "r": 8, "t": 8, "b": 8}}
# A mean over methods takes no method's colour.
_LINES = ({"color": "#17A5B8", "width": 3}, {"color": style.GUIDE, "width": 3, "dash": "dash"})


def _spread(results: Results, places: Sequence[Place], measure: Measure = AVERAGE) -> Spread:
    return Spread.of([100 * value for value in by_seed(results, places, measure).values()])


def _lines(x: Sequence[float], points: dict[str, list[Spread]], mode: str) -> list[dict[str, Any]]:
    return [
        {
            "type": "scatter",
            "name": name,
            "x": list(x),
            "y": [point.mean for point in own],
            "mode": mode,
            "line": line,
            "marker": {"size": 9},
            "hovertemplate": "%{y:.1f}%",
        }
        for (name, own), line in zip(points.items(), _LINES, strict=True)
    ]


def _ends(points: dict[str, list[Spread]], first: str, last: str) -> str:
    return " ".join(
        f"{name}: {own[0].mean:.0f}% at {first}, {own[-1].mean:.0f}% at {last}."
        for name, own in points.items()
    )


def _methods_of(claim: str, evidence: Evidence) -> list[str]:
    """Those of the claim's first comparison, so that a chart shows what its answer says."""
    return next(CLAIMS[claim].tests(evidence)).first.methods


def _batch_size(evidence: Evidence) -> Figure:
    names = _methods_of("batch-size", evidence)

    def at(hold: str, size: object) -> Spread:
        places = [(hold, "plain", str(size), name) for name in names]
        return _spread(evidence["figure1"], places)

    points = {f"Equal {hold}": [at(hold, size) for size in BATCH_SIZES] for hold in LENGTHS}
    return style.finish(
        _lines(range(len(BATCH_SIZES)), points, "lines+markers"),
        "Average accuracy against batch size. " + _ends(points, "batch 64", "the full batch"),
        xaxis=evenly_spaced(Axis("batch_size", tuple(BATCH_SIZES)), 0.3)
        | {"title": {"text": "Batch size"}},
        yaxis=style.percent_axis("Average accuracy", range=[45, 78], dtick=10),
        hovermode="x unified",
        **_LAYOUT,
    )


def _one_test(evidence: Evidence) -> Figure:
    names = _methods_of("one-test", evidence)

    def at(rule: str, beta: float) -> Spread:
        places = [(rule, name) for name in names]
        return _spread(evidence["one-test"], places, at_beta(beta))

    points = {title: [at(rule, beta) for beta in DEFAULT_GRID] for rule, title in RULES.items()}
    usual = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    look = {"color": style.GUIDE, "width": 1, "dash": "dot"}
    return style.finish(
        _lines(DEFAULT_GRID, points, "lines"),
        "Accuracy against test β, by how models were chosen. "
        + _ends(points, "β = 0.05", "β = 0.95"),
        xaxis={
            "title": {"text": "Test β"},
            "range": [0, 1],
            "tickvals": [0.1, 0.3, 0.5, 0.7, 0.9],
            "fixedrange": True,
        },
        yaxis=style.percent_axis("Accuracy", range=[45, 78], dtick=10),
        shapes=[usual | {"x0": USUAL_TEST_BETA, "x1": USUAL_TEST_BETA, "line": look}],
        hovermode="x unified",
        **_LAYOUT,
    )


def _bloc_irm(evidence: Evidence) -> Figure:
    found = {name: _spread(evidence["figure2"], [("quick", name)]) for name in designs.IRM_METHODS}
    ranked = sorted(found, key=lambda name: found[name].mean)
    dots = [
        {
            "type": "scatter",
            "name": methods.title_of(name),
            "x": [found[name].mean],
            "y": [methods.title_of(name)],
            "error_x": {"array": [found[name].sd], "color": style.colour_of(name), "thickness": 1},
            "mode": "markers",
            "marker": {"color": style.colour_of(name), "symbol": style.symbol_of(name), "size": 11},
            "hovertemplate": "%{x:.1f}%",
        }
        for name in ranked
    ]
    figures = ", ".join(f"{methods.title_of(name)} {found[name].mean:.1f}%" for name in ranked)
    return style.finish(
        dots,
        f"Average accuracy on Colored-MNIST: {figures}.",
        xaxis=style.percent_axis("Average on Colored-MNIST", range=[55, 75], dtick=5),
        yaxis={"type": "category", "dtick": 1, "fixedrange": True},
        showlegend=False,
        **_LAYOUT,
    )


OF_CLAIM: dict[str, Callable[[Evidence], Figure]] = {
    "batch-size": _batch_size,
    "one-test": _one_test,
    "bloc-irm": _bloc_irm,
}
