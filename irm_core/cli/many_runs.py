"""What `sweep` and `reproduce` share: planning, training and reporting many runs."""

import sys
from collections.abc import Container, Iterable, Mapping
from contextlib import redirect_stdout
from typing import Annotated

import typer

from irm_core.cli import output
from irm_core.config import RunConfig
from irm_core.experiments.grid import Sweep
from irm_core.results import naming
from irm_core.runs import Run, Store
from irm_core.training.runner import attempt

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the runs, and their cost.")]
Workers = Annotated[int, typer.Option(metavar="N", help="Local processes.")]


def train_here(
    configs: Mapping[str, RunConfig], store: Store, workers: int, device: str
) -> Iterable[Run]:
    from irm_core.execution.workers import train_in_workers

    if not configs:
        return ()
    store.check_writable()
    if workers > 1:
        return train_in_workers(configs, store, workers, device)
    return (attempt(config, device=device, store=store) for config in configs.values())


def _names(configs: Mapping[str, RunConfig]) -> dict[str, str]:
    labels = naming.labels(list(configs.values()))
    return {
        key: f"{label} · seed {config.seed}"
        for (key, config), label in zip(configs.items(), labels, strict=True)
    }


def print_plan(plan: Sweep, done: Container[str], as_json: bool) -> None:
    if as_json:
        output.print_json(
            [
                {"id": key, "config": config.to_dict(), "cached": key in done}
                for key, config in plan.configs.items()
            ]
        )
        return
    rows = [
        [key, name, "done" if key in done else "to do"]
        for key, name in _names(plan.configs).items()
    ]
    output.print_table(["Id", "Run", "State"], rows)


def collect(runs: Iterable[Run], configs: Mapping[str, RunConfig]) -> dict[str, Run]:
    """Wait for the runs, and report each. A plugin may print, but not to standard output."""
    names, ended = _names(configs), {}
    with redirect_stdout(sys.stderr), output.progress_bar() as show:
        show("Runs", 0, len(configs))
        for count, run in enumerate(runs, 1):
            output.note(f"[{count}/{len(configs)}] {names[run.id]}: {run.verdict or run.status}")
            show("Runs", count, len(configs))
            ended[run.id] = run
    return ended


def exit_if_any_failed(runs: list[Run]) -> None:
    unfinished = [run for run in runs if run.status != "finished"]
    if unfinished:
        names = _names({run.id: run.config for run in runs})
        output.note(f"{len(unfinished)} of {len(runs)} runs did not finish:")
        for run in unfinished:
            output.note(f"  {names[run.id]} ({run.status}): {run.message}")
        raise typer.Exit(1)
