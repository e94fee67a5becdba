"""Accuracy in each cell of label and group, with the cell's size."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from irm_core.common import plurals
from irm_core.figures import style
from irm_core.scores import cells as sums
from irm_core.scores.cells import Cell

MOST_LABELS, MOST_GROUPS = 12, 8

# From orange to blue, which colour-blind viewers can tell apart. All take dark text.
COLOURS = [[0, "#E0764F"], [0.5, "#F7EBD0"], [1, "#6FB1DE"]]
INK = "#1B2030"
PERCENT_MAP: dict[str, object] = {
    "type": "heatmap",
    "zmin": 0,
    "zmax": 100,
    "colorscale": COLOURS,
    "showscale": False,
    "xgap": 3,
    "ygap": 3,
}


def cells_figure(cells: Sequence[Cell], group_title: str = "Group") -> Figure:
    """The worst cell is outlined. Of many labels or groups, those with the worst are drawn."""
    worst_first = sorted(cells, key=lambda cell: (cell.acc, -cell.rows))
    labels, label_note = _chosen(
        [c.label for c in cells], [c.label for c in worst_first], MOST_LABELS
    )
    groups, group_note = _chosen(
        [c.group for c in cells], [c.group for c in worst_first], MOST_GROUPS
    )
    shown = [cell for cell in cells if cell.label in labels and cell.group in groups]
    at = {(cell.label, cell.group): cell for cell in shown}
    table = [[at.get((label, group)) for group in groups] for label in labels]
    trace = PERCENT_MAP | {
        "z": [[cell and 100 * cell.acc for cell in row] for row in table],
        "text": [[_text(cell) if cell else "" for cell in row] for row in table],
        "hovertext": [[style.plain(_sentence(c)) if c else "" for c in row] for row in table],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 13 if len(groups) <= 4 else 11},
        "hovertemplate": "%{hovertext}<extra></extra>",
        "hoverongaps": False,
    }
    worst = sums.worst(cells)
    x, y = groups.index(worst.group), labels.index(worst.label)
    outline = {"type": "rect", "x0": x - 0.49, "x1": x + 0.49, "y0": y - 0.48, "y1": y + 0.48}
    return style.finish(
        [trace],
        " ".join(["Accuracy by label and group.", *map(_sentence, shown)]),
        height=80 + 52 * len(labels),
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        showlegend=False,
        shapes=[outline | {"line": {"color": "#B5432E", "width": 2}}],
        xaxis=axis_of(groups, group_title + group_note) | {"side": "top"},
        yaxis=axis_of(labels, "Label" + label_note) | {"autorange": "reversed"},
    )


def _chosen(names: list[str], worst_first: list[str], most: int) -> tuple[list[str], str]:
    ranked = list(dict.fromkeys(worst_first))
    kept = set(ranked[:most])
    note = f" (worst {most} of {len(ranked):,})" if len(ranked) > most else ""
    return [name for name in dict.fromkeys(names) if name in kept], note


def axis_of(names: Sequence[str], title: str) -> dict[str, object]:
    return {
        "title": {"text": style.plain(title)},
        "tickvals": list(range(len(names))),
        "ticktext": list(map(style.short(names).get, names)),
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }


def _text(cell: Cell) -> str:
    return f"<b>{100 * cell.acc:.1f}%</b><br>{plurals.count(cell.rows, 'row')}"


def _sentence(cell: Cell) -> str:
    return (
        f"Label {cell.label}, {cell.group}: {100 * cell.acc:.1f}% "
        f"({cell.interval.percent()}) of {plurals.count(cell.rows, 'row')}."
    )
