"""irm-lab reproduce."""

from typing import Annotated

import typer

from irm_core.cli import flags, many_runs, output
from irm_core.common import checks, devices
from irm_core.experiments.grid import Sweep
from irm_core.runs import Store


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
        bool, typer.Option("--fresh", help="Ignore the shipped records, and train it all.")
    ] = False,
    workers: many_runs.Workers = 1,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Make one of the paper's tables or figures. It resumes if stopped."""
    from irm_core.execution.workers import MAX_WORKERS
    from irm_core.paper import claims, designs, findings, records, tables

    checks.whole("--workers", workers, 1, MAX_WORKERS)
    devices.check_present(device)
    arms, store = designs.arms(name), Store()
    if name == "table2":
        _name_absent(set(designs.TABLE2_DATASETS) - {place[0] for place in arms})
    plan = Sweep({key: config for arm in arms.values() for key, config in arm.configs.items()})
    shipped = {} if fresh else records.shipped_runs()
    found = {key: run for key in plan.configs if (run := store.get(key) or shipped.get(key))}
    output.note(plan.describe(store, workers, done=found))
    if dry_run:
        many_runs.print_plan(plan, found, as_json)
        return

    missing = {key: config for key, config in plan.configs.items() if key not in found}
    found |= many_runs.collect(many_runs.train_here(missing, store, workers, device), missing)
    runs = [found[key] for key in plan.configs]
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


def _name_absent(names: set[str]) -> None:
    if names:
        output.note(f"Left out as not ready (see `irm-lab data`): {', '.join(sorted(names))}.")
