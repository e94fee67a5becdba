"""irm-lab reproduce."""

from typing import Annotated

import typer

from irm_core.cli import flags, many_runs, output
from irm_core.execution.backend import Backend
from irm_core.experiments.grid import Sweep


def reproduce(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="table1 to table3, figure1, figure2, figure5, one-test or close-betas.",
        ),
    ],
    dry_run: many_runs.DryRun = False,
    fresh: Annotated[
        bool, flags.switch("--fresh", "Ignore the shipped records, and train it all.")
    ] = False,
    workers: flags.Workers = 1,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Make one of the paper's tables or figures. It resumes if stopped."""
    from irm_core.paper import claims, designs, findings, records, tables

    backend, arms = Backend(device, workers), designs.arms(name)
    if name == "table2" and (absent := set(designs.TABLE2_DATASETS) - {key[0] for key in arms}):
        output.note(f"Left out as not ready (see `irm-lab data`): {', '.join(sorted(absent))}.")
    plan = Sweep({key: config for arm in arms.values() for key, config in arm.configs.items()})
    shipped = {} if fresh else records.shipped_runs()
    runs = many_runs.carry_out(plan, backend, dry_run, as_json, shipped)
    if as_json:
        output.print_json([run.to_json() for run in runs])
    else:
        results = records.arranged(arms, runs)
        evidence = {other: results if other == name else {} for other in designs.NAMES}
        tests = [test for claim in claims.CLAIMS.values() for test in claim.tests(evidence)]
        found_here = findings.table([test for test in tests if test.source == name])
        for summary in [*tables.summaries(name, results), found_here]:
            print(summary.title)
            output.print_summary(summary)
    many_runs.exit_if_any_failed(runs)
