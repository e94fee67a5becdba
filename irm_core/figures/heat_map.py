"""The gap over two settings, which shows how narrow a method's good region is."""

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.figures.setting import evenly_spaced
from irm_core.results.groups import SeedGroup
from irm_core.results.slices import Axis, Slice
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Measure

# One scale for every map. Most of it goes to small gaps, where the differences matter.
_COLOURS = [[0, "#2FA98A"], [0.05, "#8FD3B8"], [0.12, "#FBEFC8"], [0.4, "#F0A868"], [1, "#B5432E"]]


def heat_map(part: Slice, across: Axis, down: Axis, grid: Grid = DEFAULT_GRID) -> Figure:
    """A cell is one group: its gap, and below it the accuracy. A failure gets no colour."""
    scores = [score for group in part.groups.values() for score in group.scores]
    headline, title = catalogue.ranking(scores), part.label + catalogue.GAP.over(grid, scores).span
    cells = [[part.groups.get((x, y)) for x in across.values] for y in down.values]
    texts = [[_text(group, headline, grid) for group in row] for row in cells]
    gaps = [[_gap(group, grid) for group in row] for row in cells]
    places = [(x, y) for y in range(len(down.values)) for x in range(len(across.values))]
    coloured = {
        "type": "heatmap",
        "z": gaps,
        "zmin": 0,
        "zmax": 100,
        "colorscale": _COLOURS,
        "colorbar": {"title": {"text": "Gap"}, "thickness": 10, "outlinewidth": 0},
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    # A heat map draws no text in a cell without a value.
    written = {
        "type": "scatter",
        "mode": "text",
        "x": [x for x, _ in places],
        "y": [y for _, y in places],
        "text": [texts[y][x] for x, y in places],
        "textfont": {"size": 13, "color": [_ink(gaps[y][x]) for x, y in places]},
        "hoverinfo": "skip",
    }
    between = f", {headline.name.lower()} "
    sentences = [
        f"{across.texts[x]} and {down.texts[y]}: {texts[y][x].replace('<br>', between)}."
        for x, y in places
    ]
    opening = f"Gap of {title} over {across.title.lower()} and {down.title.lower()}."
    return style.finish(
        [coloured, written],
        " ".join([opening, *sentences]),
        title={"text": style.plain(title), "font": {"size": 15}, "x": 0, "xref": "paper"},
        height=130 + 54 * len(down.values),
        margin={"l": 8, "r": 8, "t": 36, "b": 8},
        showlegend=False,
        xaxis=evenly_spaced(across, 0.5) | {"showgrid": False},
        yaxis=evenly_spaced(down, 0.5) | {"showgrid": False},
    )


def _failure(group: SeedGroup) -> str | None:
    """A collapsed model has no gap either, and must not pass for a good one."""
    return next((name for name in ("diverged", "collapsed") if name in group.verdicts()), None)


def _gap(group: SeedGroup | None, grid: Grid) -> float | None:
    return 100 * group.gap(grid).mean if group and not _failure(group) else None


def _text(group: SeedGroup | None, headline: Measure, grid: Grid) -> str:
    if group is None:
        return "not run"
    if failure := _failure(group):
        count, seeds = group.verdicts()[failure], len(group.runs)
        return failure if count == seeds else f"{count}/{seeds} {failure}"
    accuracy = group.spread(headline, grid) or group.average(grid)
    return f"{100 * group.gap(grid).mean:.1f}<br>{100 * accuracy.mean:.0f}%"


def _ink(gap: float | None) -> str:
    if gap is None:
        return style.GUIDE
    return "#FFFFFF" if gap > 85 else "#1B2030"
