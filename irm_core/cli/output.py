"""What commands print. Results go to standard output; progress and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from irm_core.common.files import drafted
from irm_core.common.text import printable
from irm_core.exports import markup
from irm_core.exports.summary import Summary
from irm_core.progress import Observer
from irm_core.results import verdicts
from irm_core.scores.betas import Grid
from irm_core.scores.evaluation import Score
from irm_core.scores.intervals import points
from irm_core.scores.judged import Answered


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def save(path: Path, text: str) -> None:
    # Without the byte-order mark, Excel garbles accents.
    encoding = "utf-8" if path.suffix.lower() in (".html", ".htm") else "utf-8-sig"
    with drafted(path) as draft:
        draft.write_text(text, encoding=encoding, errors="replace")


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_json_list(items: Iterable[Any]) -> None:
    """Item by item: holding thousands of records at once costs more than making their text."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode
    print(f"[{', '.join(map(encode, items))}]")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(markup.columns(header, rows))


def print_summary(summary: Summary, *, with_headline: bool = True) -> None:
    print(markup.text(summary if with_headline else replace(summary, headline="")), end="\n\n")


def print_answer(result: Answered, grid: Grid) -> None:
    below = [verdicts.statement(result.judgement)] if result.judgement else []
    headline = verdicts.with_range(result.headline, grid, [result.judgement])
    print(*map(printable, [headline, *below]), "", sep="\n")


def print_curve(score: Score, grid: Grid) -> None:
    curve = score.curve(grid)
    spans = score.uncertainty.curve(grid) if score.uncertainty else [None] * len(curve)
    rows = [
        [
            _point_name(point),
            points(point["acc"]),
            span.percent() if span else "",
            "#" * round(40 * point["acc"]),
        ]
        for point, span in zip(curve, spans, strict=True)
    ]
    print_table(["Test environment", "Accuracy %", "95% interval", ""], rows)


def _point_name(point: dict[str, Any]) -> str:
    if "beta" in point:
        return f"β = {point['beta']:g}"
    return point["environment"] + (" (held out)" if point["held_out"] else "")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yield a function of (label, done, total). Without a terminal, nothing is drawn.

    Meanwhile what a plugin prints goes to standard error, since standard output is for the result.
    """
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    bar = progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    with redirect_stdout(sys.stderr), bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=printable(label), completed=done, total=total or None
        )


@contextmanager
def stage_bar() -> Iterator[Observer]:
    with progress_bar() as show:
        yield lambda progress: show(progress.stage, progress.done, progress.total)
