"""irm-lab compare."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from irm_core.auditing.column_findings import has_columns
from irm_core.cli import flags, many_runs, options, output, tune
from irm_core.cli.backend_options import with_backend_options
from irm_core.common import InputError, plurals
from irm_core.config import parsing
from irm_core.config.command import train_command
from irm_core.execution.backend import Backend
from irm_core.experiments.comparing import USUAL_REPEATS, USUAL_TRIALS, planned
from irm_core.experiments.comparison import Comparison
from irm_core.experiments.contest import describe, working
from irm_core.experiments.site_comparison import SiteComparison
from irm_core.results.standings import YARDSTICKS
from irm_core.runs import estimate


@options.with_run_options
@with_backend_options
def compare(
    fields: dict[str, Any],
    *,
    methods: Annotated[
        str | None, flags.value("A,B,...", "The methods. The first is the reference.")
    ] = None,
    leave_one_out: Annotated[
        bool,
        flags.switch(
            "--leave-one-out",
            "Hold out each site in turn, and recommend one method, of the baselines too.",
        ),
    ] = False,
    by: Annotated[
        str | None, flags.value("|".join(YARDSTICKS), "What the recommendation goes by.")
    ] = None,
    seeds: Annotated[str, flags.value("A,B,...", "Seeds, or a range.")] = "0-4",
    trials: Annotated[
        int | None,
        flags.value(
            "N",
            f"Settings to try for each method; 0 uses the presets. The default is "
            f"{USUAL_TRIALS}, or 0 with --leave-one-out.",
        ),
    ] = None,
    repeats: tune.Repeats = USUAL_REPEATS,
    goal: tune.Goal = None,
    ranges: tune.Ranges = None,
    dry_run: Annotated[bool, flags.switch("--dry-run", "Only show the cost.")] = False,
    backend: Backend,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    as_csv: Annotated[bool, flags.switch("--csv", "Print the table as CSV.")] = False,
    as_markdown: Annotated[
        bool, flags.switch("--markdown", "Print the table as Markdown.")
    ] = False,
    as_latex: Annotated[bool, flags.switch("--latex", "Print the table as LaTeX.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Compare methods fairly: in a paper's table, or at each site that they never saw."""
    if as_csv + as_markdown + as_latex + as_json > 1:
        raise InputError("Give only one of --csv, --markdown, --latex and --json.")
    grid, names = parsing.grid(test_betas), None if methods is None else parsing.items(methods)
    search = {"repeats": repeats, "goal": goal, "ranges": tune.read_ranges(ranges)}
    plan = planned(names, fields, leave_one_out, by, trials, seeds=parsing.seeds(seeds), **search)
    output.note(describe(costs := plan.costs(), backend.workers))
    if dry_run:
        _print_costs(costs, as_json)
        return
    if backend.cluster:
        output.note(many_runs.WAITING_FOR_SLURM)
    with redirect_stdout(sys.stderr):  # a plugin may print
        result = plan.run(grid, working(backend, output.note))

    if as_json:
        output.print_json(result.to_json())
    elif as_csv or as_markdown or as_latex:
        write = result.to_csv if as_csv else result.to_markdown if as_markdown else result.to_latex
        print(write(), end="")
    else:
        _print_text(result)
    said: dict[str, list[str]] = {}
    for entry in result.entries:
        notes = [run.message for run in result.noted(entry) if run.score and run.message]
        for text in dict.fromkeys([*(entry.tuning.warnings if entry.tuning else ()), *notes]):
            said.setdefault(text, []).append(entry.title)
    for text, titles in said.items():
        output.note(f"{plurals.joined(titles)}: {text}")
    for problem in result.problems:
        output.note(problem)
    if result.problems:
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
    if isinstance(result, SiteComparison) and result.model and result.model.score:
        key = result.model.id
        print(f"The recommended model, fitted on all sites, is run {key}.")
        if has_columns(result.model):
            print(f"irm-lab explain {key}", f"irm-lab predict {key} new.csv", sep="\n")
    if tuned := [entry.runs[0].config for entry in result.entries if entry.tuning and entry.runs]:
        print("These commands train the chosen settings:", *map(train_command, tuned), sep="\n")
