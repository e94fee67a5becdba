"""The look that all figures share. Colours are mid-tones, which read on light and on dark."""

import html
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.common.text import kept_apart
from irm_core.scores.catalogue import Measure

GUIDE = "#858B98"
HEIGHT = 380

_SPARE_COLOURS = ("#17A5B8", "#C2549D", "#6B8E23", "#7A7AE6", "#C77C3A")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star")


def colour_of(method: str) -> str:
    """A method keeps its colour everywhere, also a plugin that declares none."""
    known = methods.available().get(method) or methods.behind(method)
    spare = _SPARE_COLOURS[zlib.crc32(method.encode()) % len(_SPARE_COLOURS)]
    return (known and known.colour) or spare


def symbol_of(method: str) -> str:
    """A second cue beside the colour, for viewers who cannot tell two colours apart."""
    names = list(methods.BUILT_IN)
    place = names.index(method) if method in names else zlib.crc32(method.encode())
    return _SYMBOLS[place % len(_SYMBOLS)]


def dashes(method_names: Sequence[str]) -> list[str]:
    """Lines of one method share its colour, so each takes the next dash pattern."""
    seen = Counter[str]()
    patterns = []
    for name in method_names:
        patterns.append(_DASHES[seen[name] % len(_DASHES)])
        seen[name] += 1
    return patterns


def plain(text: str) -> str:
    """Text that Plotly shows as it is. Use it for whatever a user wrote."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def short(names: Iterable[str], letters: int = 20) -> dict[str, str]:
    """Like `plain` for each, cut to the length of a tick or of a legend's entry."""
    cut = kept_apart(names, lambda name: name[: letters - 1] + "…" if name[letters:] else name)
    return {name: plain(own) for name, own in cut.items()}


def axis_title(measure: Measure) -> str:
    return measure.name + " in points" * (not measure.is_share) + measure.span


def percent_axis(title: str, **options: Any) -> dict[str, Any]:
    axis = {"title": {"text": title}, "range": [0, 102], "ticksuffix": "%", "dtick": 25}
    return axis | {"fixedrange": True, "zeroline": False} | options


def level(height: float, label: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The shape and the annotation of a dotted reference line."""
    line = {"color": GUIDE, "width": 1, "dash": "dot"}
    shape = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height}
    note = {"xref": "paper", "x": 1, "xanchor": "left", "y": height, "text": label}
    return shape | {"line": line, "layer": "below"}, note | annotation_look()


def annotation_look() -> dict[str, Any]:
    return {"showarrow": False, "font": {"color": GUIDE, "size": 13}}


def finish(traces: Sequence[Any], description: str, **layout: Any) -> Figure:
    """A figure in the house style. `description` is its text alternative."""
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 14}}
    shared: dict[str, Any] = {
        "meta": description,
        "height": HEIGHT,
        "margin": {"l": 8, "r": 56, "t": 8, "b": 8},
        "font": {"size": 14},
        "legend": legend,
        "showlegend": True,
        "dragmode": False,
        "hoverlabel": {"namelength": -1},
    }
    layout = shared | layout
    for axis in ("xaxis", "yaxis"):
        # Large enough for a projector.
        layout[axis] = {"tickfont": {"size": 14}} | layout.get(axis, {})
    return Figure(list(traces), layout)
