"""Unrounded numbers as CSV. Accuracies are fractions."""

from collections.abc import Mapping, Sequence
from typing import Any

from irm_core.common import spreadsheet
from irm_core.results import naming
from irm_core.results.differences import Pairing
from irm_core.results.groups import SeedGroup, group_labels
from irm_core.runs import Run
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid

_LAST = ("steps", "epochs", "train_seconds", "created")


def runs_csv(runs: Sequence[Run], grid: Grid = DEFAULT_GRID) -> str:
    """A row for each run, with all its settings and the test β values behind its figures."""
    figures, betas = [measure.key for measure in catalogue.of_runs()], _spaced(grid)
    first = ["id", "name", "status", "verdict", *figures, "strength", "certain", *_LAST]
    first += ["badge", "headline"]
    return spreadsheet.to_csv([_run_row(run, grid, betas) for run in runs], first)


def curves_csv(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> str:
    """A row for each run and test environment."""
    rows = [
        {"run": label, "id": run.id, "seed": run.config.seed} | point
        for label, group in zip(group_labels(groups), groups, strict=True)
        for run in group.runs
        if run.score
        for point in run.score.curve(grid)
    ]
    return spreadsheet.to_csv(rows, ["run", "id", "seed"])


def cells_csv(groups: Sequence[SeedGroup]) -> str:
    """A row for each run, label and group."""
    rows = [
        {"run": label, "id": run.id, "seed": run.config.seed} | cell
        for label, group in zip(group_labels(groups), groups, strict=True)
        for run in group.runs
        for cell in run.cells or ()
    ]
    return spreadsheet.to_csv(
        rows, ["run", "id", "seed", "label", "group", "rows", "acc", "low", "high"]
    )


def differences_csv(reference: str, pairings: Mapping[str, Pairing]) -> str:
    rows = [
        {"run": label, "minus": reference, "figure": measure.title.lower()}
        | {"seeds": len(pairing.seeds), "difference": difference.mean}
        | {"test_betas": _spaced(pairing.grid)}
        | (difference.interval._asdict() if difference.interval else {})
        for label, pairing in pairings.items()
        for measure, difference in pairing.differences.items()
    ]
    return spreadsheet.to_csv(
        rows, ["run", "minus", "figure", "seeds", "difference", "low", "high"]
    )


def _run_row(run: Run, grid: Grid, betas: str) -> dict[str, Any]:
    settings = naming.flat_values(run.config) | {"preset": run.config.preset}
    for name in ("train_betas", "second_betas"):
        if own := getattr(run.config, name):
            settings[name] = _spaced(own)
    if run.score:
        settings |= {f"{name}_gap": own.gap(grid) for name, own in run.score.by_shortcut}
    if run.drawn_betas:
        settings["drawn_betas"] = _spaced(run.drawn_betas)
    if run.config.data:
        settings["data"] = run.config.data
    return {
        **settings,
        **{measure.key: measure.of(run.score, grid) for measure in catalogue.of_runs()},
        **run.answer(),
        **{name: getattr(run, name) for name in ("id", "name", "status", *_LAST)},
        "test_betas": betas if run.config.train_betas else "",
    }


def _spaced(betas: Sequence[float]) -> str:
    return " ".join(map(str, betas))
