"""Unrounded numbers as CSV. Accuracies are fractions."""

from collections.abc import Mapping, Sequence
from typing import Any

from irm_core.common import spreadsheet
from irm_core.results import naming
from irm_core.results.differences import Pairing
from irm_core.results.groups import SeedGroup, group_labels
from irm_core.runs import Run
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.shortcuts import TwoShortcutScore

_OF_ITS_SCORE = (
    *("avg_acc", "acc_gap", "signed_gap", "worst_acc", "worst_group_acc", "balanced_acc"),
    *("held_out_acc", "flip_rate", "strength", "certain"),
)
_RESULTS = (
    *("id", "name", "status", "verdict"),
    *_OF_ITS_SCORE,
    *("steps", "epochs", "train_seconds", "created"),
)
_OF_THE_RUN = tuple(name for name in _RESULTS if name not in _OF_ITS_SCORE)


def runs_csv(runs: Sequence[Run], grid: Grid = DEFAULT_GRID) -> str:
    """A row for each run, with all its settings and the test β values behind its figures."""
    betas = _spaced(grid)
    return spreadsheet.to_csv([_run_row(run, grid) | _range(run, betas) for run in runs], _RESULTS)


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
        {"run": label, "minus": reference, "figure": name, "seeds": len(pairing.seeds)}
        | {"difference": difference.mean, "test_betas": _spaced(pairing.grid)}
        | (difference.interval._asdict() if difference.interval else {})
        for label, pairing in pairings.items()
        for name, difference in pairing.differences.items()
    ]
    return spreadsheet.to_csv(
        rows, ["run", "minus", "figure", "seeds", "difference", "low", "high"]
    )


def _run_row(run: Run, grid: Grid) -> dict[str, Any]:
    figures = run.score.figures(grid) if run.score else {}
    settings = naming.flat_values(run.config) | {"preset": run.config.preset}
    for name in ("train_betas", "second_betas"):
        if betas := getattr(run.config, name):
            settings[name] = _spaced(betas)
    if isinstance(run.score, TwoShortcutScore):
        settings |= {f"{name}_gap": own.gap(grid) for name, own in run.score.by_shortcut}
    if run.drawn_betas:
        settings["drawn_betas"] = _spaced(run.drawn_betas)
    if run.config.data:
        settings["data"] = run.config.data
    own = {name: getattr(run, name) for name in _OF_THE_RUN}
    return settings | own | {name: figures.get(name) for name in _OF_ITS_SCORE}


def _range(run: Run, betas: str) -> dict[str, str]:
    return {"test_betas": betas if run.config.train_betas else ""}


def _spaced(betas: Sequence[float]) -> str:
    return " ".join(map(str, betas))
