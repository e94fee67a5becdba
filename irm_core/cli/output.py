"""What commands print. Results go to standard output; progress and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from irm_core.common.text import printable
from irm_core.progress import Observer, Progress
from irm_core.results import measures, verdicts
from irm_core.results.groups import erm_beside, group_by_seed, labelled
from irm_core.runs import Run, needs
from irm_core.scores import cells
from irm_core.scores.betas import Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.shortcuts import TwoShortcutScore


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_json_list(items: Iterable[Any]) -> None:
    """Item by item: holding thousands of records at once costs more than making their text."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode
    print(f"[{', '.join(map(encode, items))}]")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns: rich takes seconds over thousands of rows."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def print_score(score: Score, grid: Grid) -> None:
    if score.held_out_acc is not None:
        print(f"Held-out accuracy {percent(score.held_out_acc)}%")
    print(
        f"Average {percent(score.average(grid))}%, gap {percent(score.gap(grid))} points, "
        f"worst {percent(score.worst(grid))}%"
    )
    if isinstance(score, TwoShortcutScore):
        gaps = (f"{name} {percent(own.gap(grid))}" for name, own in score.by_shortcut)
        print(f"Gaps: {', '.join(gaps)}. The curve is the {score.by_shortcut[0].name}'s.")
    if score.cells:
        print(_worst_group(score))
    print(f"{verdicts.statement(score.judgement)}\n")
    print_curve(score, grid)


def print_curve(score: Score, grid: Grid) -> None:
    curve = score.curve(grid)
    spans = score.uncertainty.curve(grid) if score.uncertainty else [None] * len(curve)
    rows = [
        [
            _point_name(point),
            percent(point["acc"]),
            span.percent() if span else "",
            "#" * round(40 * point["acc"]),
        ]
        for point, span in zip(curve, spans, strict=True)
    ]
    print_table(["Test environment", "Accuracy %", "95% interval", ""], rows)


def _worst_group(score: Score) -> str:
    cell = cells.worst(score.cells)
    flips = "" if score.flip_rate is None else f", flips {percent(score.flip_rate)}%"
    return (
        f"Worst group {percent(cell.acc)}% (label {cell.label}, {cell.group}), "
        f"balanced {percent(score.balanced_acc or 0)}%{flips}"
    )


def _point_name(point: dict[str, Any]) -> str:
    if "beta" in point:
        return f"β = {point['beta']:g}"
    return point["environment"] + (" (held out)" if point["held_out"] else "")


def print_groups(runs: Sequence[Run], grid: Grid) -> None:
    groups = group_by_seed(run for run in runs if run.verdict)
    shown = measures.present((score for group in groups for score in group.scores), grid)
    needs_title, *needed = needs.columns([group.runs[0] for group in groups])
    rows = [
        [
            label,
            str(len(group.runs)),
            f"{group.runs[0].epochs:,.0f}",
            f"{group.runs[0].steps:,}",
            *(measure.text(group, grid) for measure in shown),
            verdicts.of_group(group, erm_beside(group, groups)),
            *own,
        ]
        for (label, group), own in zip(labelled(groups).items(), needed, strict=True)
    ]
    header = ["Run", "Seeds", "Epochs", "Steps", *(m.title for m in shown), "Verdict"]
    print_table(header + needs_title, rows)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yield a function of (label, done, total). Without a terminal, nothing is drawn."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=printable(label), completed=done, total=total or None
        )


@contextmanager
def stage_bar() -> Iterator[Observer]:
    with progress_bar() as show:

        def observe(progress: Progress) -> None:
            show(progress.stage, progress.done, progress.total)

        yield observe
