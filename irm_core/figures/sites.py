"""Each method's score at each site that was held out."""

from plotly.graph_objects import Figure

from irm_core.figures import style
from irm_core.figures.cells import INK, PERCENT_MAP, axis_of
from irm_core.results.standings import YARDSTICKS, Ranking

MOST_SITES = 9


def sites_figure(ranking: Ranking) -> Figure:
    """The recommended method is outlined. Of many sites, its worst are drawn."""
    assert ranking.recommended
    by, scored, own = ranking.by, ranking.scored, ranking.recommended.by_site(ranking.by)
    sites = list(own) if len(own) <= MOST_SITES else sorted(own, key=own.__getitem__)[:MOST_SITES]
    table = [[each.mean(by), *map(each.by_site(by).get, sites)] for each in scored]
    trace = PERCENT_MAP | {
        "z": [[value and 100 * value for value in row] for row in table],
        "texttemplate": "%{z:.1f}",
        "textfont": {"color": INK, "size": 14},
        "hoverinfo": "skip",
    }
    row, look = scored.index(ranking.recommended), {"line": {"color": style.GUIDE, "width": 3}}
    outline = {"type": "rect", "x0": -0.5, "x1": len(sites) + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    beside_mean = {"type": "line", "x0": 0.5, "x1": 0.5, "y0": -0.5, "y1": len(scored) - 0.5}
    title = f"{YARDSTICKS[by].title} at the held-out site, %"
    title += f" (worst {len(sites)} of {len(own):,})" * (len(sites) < len(own))
    means = (f"{each.title}: {100 * (each.mean(by) or 0):.1f} on average." for each in scored)
    return style.finish(
        [trace],
        " ".join([f"{title}.", *means]),
        height=80 + 32 * len(scored),
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        showlegend=False,
        shapes=[outline | look, beside_mean | look],
        xaxis=axis_of(["Mean", *sites], title) | {"side": "top"},
        yaxis=axis_of([each.title for each in scored], "") | {"autorange": "reversed"},
    )
