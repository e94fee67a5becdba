"""irm-lab compare."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from irm_core.cli import flags, many_runs, options, output, tune
from irm_core.cli.backend_options import with_backend_options
from irm_core.common import InputError
from irm_core.config import parsing
from irm_core.config.command import train_command
from irm_core.execution.backend import Backend
from irm_core.experiments.comparison import Comparison
from irm_core.experiments.contest import Contest
from irm_core.runs import estimate


def _format(flag: str, name: str) -> Any:
    return typer.Option(flag, help=f"Print the table as {name}.")


@options.with_run_options
@with_backend_options
def compare(
    fields: dict[str, Any],
    *,
    methods: Annotated[
        str, typer.Option(metavar="A,B,...", help="The methods. The first is the reference.")
    ],
    seeds: Annotated[str, typer.Option(metavar="A,B,...", help="Seeds, or a range.")] = "0-4",
    trials: Annotated[
        int, typer.Option(metavar="N", help="Settings to try for each method; 0 uses the presets.")
    ] = 20,
    repeats: tune.Repeats = 3,
    goal: tune.Goal = None,
    ranges: tune.Ranges = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the cost.")] = False,
    backend: Backend,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    as_csv: Annotated[bool, _format("--csv", "CSV")] = False,
    as_markdown: Annotated[bool, _format("--markdown", "Markdown")] = False,
    as_latex: Annotated[bool, _format("--latex", "LaTeX")] = False,
    as_json: flags.Json = False,
) -> None:
    """Tune methods with equal budgets, train them on fresh seeds, and print a paper's table."""
    if as_csv + as_markdown + as_latex + as_json > 1:
        raise InputError("Give only one of --csv, --markdown, --latex and --json.")
    grid, names = parsing.grid(test_betas), parsing.items(methods)
    contest = Contest(
        names, fields, parsing.seeds(seeds), trials, repeats, goal, tune.read_ranges(ranges)
    )
    output.note(contest.describe(backend.workers))
    if dry_run:
        _print_costs(contest.costs(), as_json)
        return
    if backend.cluster:
        output.note(many_runs.WAITING_FOR_SLURM)
    with redirect_stdout(sys.stderr):  # a plugin may print
        result = contest.run(grid, backend, output.note)

    if as_json:
        output.print_json(result.to_json())
    elif as_csv or as_markdown or as_latex:
        write = result.to_csv if as_csv else result.to_markdown if as_markdown else result.to_latex
        print(write(), end="")
    else:
        _print_text(result)
    for entry in result.entries:
        warnings = entry.tuning.warnings if entry.tuning else ()
        notes = dict.fromkeys(run.message for run in entry.runs if run.score and run.message)
        for text in (*warnings, *notes):
            output.note(f"{entry.title}: {text}")
    problems = [problem for entry in result.entries for problem in entry.problems]
    for problem in problems:
        output.note(problem)
    if problems:
        raise typer.Exit(1)


def _print_costs(costs: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        output.print_json(costs)
        return
    rows = [
        [
            row["method"],
            str(row["trials_left"]),
            str(row["runs_left"]),
            estimate.duration(row["seconds"]) if row["runs_left"] else "",
        ]
        for row in costs
    ]
    output.print_table(["Method", "Trials to do", "Runs to do", "Time"], rows)


def _print_text(result: Comparison) -> None:
    output.print_summary(result.table())
    if tuned := [entry.runs[0].config for entry in result.entries if entry.tuning and entry.runs]:
        print("These commands train the chosen settings:", *map(train_command, tuned), sep="\n")
