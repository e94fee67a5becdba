"""An audit's curve or bars with their 95% intervals, beside stored runs."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from irm_core.auditing import Audit
from irm_core.figures import style
from irm_core.figures.curves import Series, accuracy_figure, band, interval_whiskers, series_of
from irm_core.results.groups import SeedGroup
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import Score

COLOUR = "#6D68F0"


def audit_figure(
    audit: Audit, beside: Sequence[SeedGroup] = (), grid: Grid = DEFAULT_GRID
) -> Figure:
    """Runs of the other kind, with domains where the audit has β or the reverse, are left out."""
    figure = accuracy_figure([Series(audit.title, "", [audit.score]), *series_of(beside)], grid)
    own = next(trace for trace in figure.data if trace.name)
    if not audit.score.has_betas:
        _as_environments(figure, [audit.score, *(s for group in beside for s in group.scores)])
        own.update(marker_color=COLOUR, error_y=interval_whiskers(audit.score, audit.uncertainty))
        return figure
    own.update(marker_symbol="circle")
    figure.update_traces(line_color=COLOUR, selector={"legendgroup": audit.title})
    ends = [(100 * low, 100 * high) for low, high in audit.uncertainty.curve(grid)]
    return figure.add_trace(band(audit.title, COLOUR, grid, ends))


def _as_environments(figure: Figure, scores: Sequence[Score]) -> None:
    """A table does not say what was trained on, so bars go by the environment's name alone."""
    for bars in figure.data:
        bars.x = [name.removesuffix(" (train)").removesuffix(" (held out)") for name in bars.x]
    names = {point.get("environment", "") for score in scores for point in score.curve()}
    held_out = scores[0].held_out and scores[0].held_out.name
    figure.layout.xaxis.labelalias = {
        style.plain(name): short + "<br>(held out)" * (name == held_out)
        for name, short in style.short(sorted(names - {""})).items()
    }
    figure.layout.meta = figure.layout.meta.replace(" (train)", "")
