"""A stress test: accuracy under each shift, with its 95% interval."""

from collections.abc import Mapping

from plotly.graph_objects import Figure

from irm_core.auditing.stressing import Stress
from irm_core.figures import style

_ROW_HEIGHT = 24


def stress_figure(by_label: Mapping[str, tuple[str, Stress]]) -> Figure:
    """Each result comes with its method's name, which gives its colour."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": style.plain(label),
            "x": [100 * row.acc for row in result.rows],
            "y": [row.title for row in result.rows],
            "error_x": {
                "array": [100 * (row.interval.high - row.acc) for row in result.rows],
                "arrayminus": [100 * (row.acc - row.interval.low) for row in result.rows],
                "thickness": 1,
                "color": style.colour_of(method),
            },
            "marker": {
                "color": style.colour_of(method),
                "symbol": style.symbol_of(method),
                "size": 10,
            },
            "hovertemplate": "%{x:.1f}%",
        }
        for label, (method, result) in by_label.items()
    ]
    _, first = next(iter(by_label.values()))
    return style.finish(
        traces,
        f"Accuracy under each shift. {first.headline}",
        height=_ROW_HEIGHT * len(first.rows) + 100,
        xaxis=style.percent_axis("Accuracy"),
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1, "fixedrange": True},
    )
