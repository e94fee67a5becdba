"""The report of a comparison of runs."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from irm_core.config import presets
from irm_core.config.command import train_command
from irm_core.exports import run_tables
from irm_core.exports.report import report
from irm_core.exports.summary import Summary
from irm_core.figures.cells import cells_figure
from irm_core.results import captions
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup, labelled
from irm_core.scores.betas import Grid

MOST_CELL_MAPS = 8


def comparison_report(
    groups: Sequence[SeedGroup],
    figures: Sequence[Figure],
    differences: Sequence[Summary],
    grid: Grid,
    chart_notes: Sequence[str] = (),
) -> str:
    applies = {
        "beta": any(group.config.train_betas for group in groups),
        "mean cells": any(group.cells and len(group.scores) > 1 for group in groups),
        "shipped": any(run.shipped for group in groups for run in group.runs),
        "tuned": any(presets.used_shifted_data(group.config) for group in groups),
        "oracle": any(group.config.selection == "oracle" for group in groups),
    }
    tables = run_tables.for_a_paper(groups, grid, differences)
    return report(
        "Comparison of runs",
        (differences or tables)[0].headline,
        [*figures, *_cell_maps(groups)],
        tables,
        notes=[
            *chart_notes,
            *filter(None, [captions.flat_lines(labelled(groups), grid)]),
            *(TERMS[term] for term, does in applies.items() if does),
        ],
        commands=["\n".join(train_command(run.config) for run in group.runs) for group in groups],
    )


def _cell_maps(groups: Sequence[SeedGroup]) -> list[Figure]:
    found = {label: g.cells for label, g in labelled(groups).items() if g.cells}
    if len(found) > MOST_CELL_MAPS:
        return []
    return [cells_figure(cells, label) for label, cells in found.items()]
