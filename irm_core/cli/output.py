"""What commands print. Results go to standard output; progress and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from irm_core.common.text import printable as printable
from irm_core.progress import Observer, Progress
from irm_core.results import comparison
from irm_core.results.verdicts import VERDICTS
from irm_core.runs import Run
from irm_core.scores.evaluation import Grid, Score


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns: rich takes seconds over thousands of rows."""
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def print_score(score: Score, grid: Grid) -> None:
    verdict = VERDICTS[score.verdict]
    print(
        f"Average {percent(score.average(grid))}%, gap {percent(score.gap(grid))} points, "
        f"worst {percent(score.worst(grid))}%"
    )
    print(f"{verdict.title}. {verdict.meaning}\n")
    rows = [
        [_point_name(point), percent(point["acc"]), "#" * round(40 * point["acc"])]
        for point in score.curve(grid)
    ]
    print_table(["Test environment", "Accuracy %", ""], rows)


def _point_name(point: dict[str, Any]) -> str:
    if "beta" in point:
        return f"β = {point['beta']:g}"
    return point["environment"] + (" (held out)" if point["held_out"] else "")


def print_groups(runs: Sequence[Run], grid: Grid) -> None:
    groups = comparison.group_by_seed(run for run in runs if run.verdict)
    rows = []
    for group, label in zip(groups, comparison.group_labels(groups), strict=True):
        figures = [group.average, group.gap, group.worst]
        first = group.runs[0]
        rows.append(
            [
                label,
                str(len(group.runs)),
                f"{first.epochs:,.0f}",
                f"{first.steps:,}",
                *(figure(grid).percent() if group.scores else "" for figure in figures),
                ", ".join(f"{count} {verdict}" for verdict, count in group.verdicts().items()),
            ]
        )
    print_table(["Run", "Seeds", "Epochs", "Steps", "Average %", "Gap", "Worst %", "Verdict"], rows)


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
