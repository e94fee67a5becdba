"""A run through time: its accuracy, its risks and its penalty at each checkpoint."""

from collections.abc import Sequence
from typing import Any

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.runs import Run
from irm_core.scores.checkpoint import Checkpoint
from irm_core.scores.evaluation import DomainScore

HEIGHT = 280
_MOST_NAMED = 6
"""As many as there are patterns of dashes."""


def environment_names(run: Run, history: Sequence[Checkpoint]) -> list[str]:
    """Of the training environments, in the order of a checkpoint's risks."""
    score = history[0].score
    if isinstance(score, DomainScore):
        return [f"{domain.name} (train)" for domain in score.domains if not domain.held_out]
    return [f"β = {beta:g} (train)" for beta in run.config.train_betas or ()]


def accuracy_over_time(run: Run, history: Sequence[Checkpoint], now: int) -> Figure:
    like_training = [100 * c.score.training_accuracy(run.config.train_betas) for c in history]
    lines = {
        "At training β" if run.config.train_betas else "Training domains": like_training,
        "Worst case": [100 * checkpoint.score.worst() for checkpoint in history],
    }
    axis = style.percent_axis("Accuracy")
    return _over_time(run, history, lines, now, "Accuracy", yaxis=axis)


def risk_over_time(run: Run, history: Sequence[Checkpoint], now: int) -> Figure:
    trained = [checkpoint for checkpoint in history if checkpoint.risks]
    lines: dict[str, list[float]] = {}
    by_environment = zip(*(checkpoint.risks for checkpoint in trained), strict=True)
    for name, risks in zip(environment_names(run, history), by_environment, strict=False):
        # Two environments may have the same β.
        lines[f"{name}, no. {len(lines) + 1}" if name in lines else name] = list(risks)
    axis = {"title": {"text": "Risk"}, "fixedrange": True}
    return _over_time(run, trained, lines, now, "Risk", yaxis=axis)


def penalty_over_time(run: Run, history: Sequence[Checkpoint], now: int) -> Figure:
    measured = [checkpoint for checkpoint in history if checkpoint.penalty is not None]
    values = [checkpoint.penalty or 0.0 for checkpoint in measured]
    # The unbiased estimator goes below zero, which a log axis would hide.
    scale = {"type": "log", "dtick": 1} if min(values, default=0) > 0 else {"type": "linear"}
    axis = {"title": {"text": "Penalty"}, "exponentformat": "power", "fixedrange": True} | scale
    lines = {"Before weighting": values}
    return _over_time(run, measured, lines, now, "Penalty", yaxis=axis)


def _over_time(
    run: Run,
    history: Sequence[Checkpoint],
    lines: dict[str, list[float]],
    now: int,
    title: str,
    yaxis: dict[str, Any],
) -> Figure:
    """With a cursor at step `now`, and the part after the warm-up shaded."""
    colour, end = style.colour_of(run.config.method), max(run.steps, 1)
    names = style.short(lines, 36)
    traces = [
        {
            "type": "scatter",
            "name": names[name],
            "x": [checkpoint.step for checkpoint in history],
            "y": values,
            "mode": "lines",
            "line": {"color": colour, "width": 2.5, "dash": dash},
            "hovertemplate": "%{y:.3g}",
        }
        for (name, values), dash in zip(
            lines.items(), style.dashes([run.config.method] * len(lines)), strict=True
        )
    ]
    upright = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    cursor = {"type": "line", "x0": now, "x1": now, "line": {"color": style.GUIDE, "width": 2}}
    shapes = [upright | cursor]
    if run.penalty_starts is not None and run.penalty_starts < end:
        shade = {"type": "rect", "fillcolor": style.GUIDE, "opacity": 0.2, "line": {"width": 0}}
        span = {"x0": run.penalty_starts, "x1": end, "name": "Penalty on", "showlegend": True}
        shapes.append(upright | shade | span)
    ends = (f"{name}: from {v[0]:.3g} to {v[-1]:.3g}." for name, v in lines.items() if v)
    layout = {
        "height": HEIGHT,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": {"title": {"text": "Step"}, "range": [0, end], "fixedrange": True},
        "yaxis": yaxis,
        "shapes": shapes,
        "showlegend": len(lines) <= _MOST_NAMED,
        "hovermode": "x unified",
    }
    return style.finish(traces, " ".join([f"{title} during training.", *ends]), **layout)
