"""What `sweep` and `reproduce` share: planning, training and reporting many runs."""

from collections.abc import Mapping
from typing import Annotated

import typer

from irm_core.cli import flags, output
from irm_core.common import plurals
from irm_core.config import RunConfig
from irm_core.execution.backend import Backend, train_all
from irm_core.experiments.grid import Sweep
from irm_core.results import naming
from irm_core.runs import Run, Store, estimate

DryRun = Annotated[bool, flags.switch("--dry-run", "Only list the runs, and their cost.")]
WAITING_FOR_SLURM = "Waiting for SLURM. If you stop this, the same command picks the jobs up."


def carry_out(
    plan: Sweep, backend: Backend, dry_run: bool, as_json: bool, shipped: Mapping[str, Run] = {}
) -> list[Run]:
    """The plan's runs: stored, or else shipped, or else trained. A dry run lists them and exits."""
    backend.check_device()
    store = Store()
    unstored = plan.missing(store)
    missing = {key: config for key, config in unstored.items() if key not in shipped}
    cost = f"{plurals.count(len(plan.configs), 'run')}, {len(plan.configs) - len(missing):,} done"
    if missing:
        seconds = estimate.seconds(missing.values(), store.runs())
        cost += f", about {estimate.duration(seconds / min(backend.workers, len(missing)))}"
        cost += " of computing" * bool(backend.cluster)
    output.note(cost)
    if dry_run:
        _print_plan(plan, missing, as_json)
        raise typer.Exit
    if backend.cluster and missing:
        output.note(WAITING_FOR_SLURM)

    runs = {key: shipped[key] for key in unstored if key in shipped}
    own, names = {k: c for k, c in plan.configs.items() if k not in runs}, _names(plan.configs)
    with output.progress_bar() as show:

        def report(key: str, run: Run, count: int, total: int) -> None:
            output.note(f"[{count}/{total}] {names[key]}: {run.verdict or run.status}")
            show("Runs", count, total)

        show("Runs", 0, len(missing))
        runs |= train_all(own, store, backend, report)
    return [runs[key] for key in plan.configs]


def _names(configs: Mapping[str, RunConfig]) -> dict[str, str]:
    labels = naming.labels(list(configs.values()))
    return {
        key: f"{label} · seed {config.seed}"
        for (key, config), label in zip(configs.items(), labels, strict=True)
    }


def _print_plan(plan: Sweep, missing: Mapping[str, RunConfig], as_json: bool) -> None:
    if as_json:
        output.print_json(
            [
                {"id": key, "config": config.to_dict(), "cached": key not in missing}
                for key, config in plan.configs.items()
            ]
        )
        return
    rows = [
        [key, name, "to do" if key in missing else "done"]
        for key, name in _names(plan.configs).items()
    ]
    output.print_table(["Id", "Run", "State"], rows)


def exit_if_any_failed(runs: list[Run]) -> None:
    unfinished = [run for run in runs if run.status != "finished"]
    if unfinished:
        names = _names({run.id: run.config for run in runs})
        output.note(f"{len(unfinished)} of {len(runs)} runs did not finish:")
        for run in unfinished:
            output.note(f"  {names[run.id]} ({run.status}): {run.message}")
        raise typer.Exit(1)
