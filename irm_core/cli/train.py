"""irm-lab train."""

from typing import Any

import typer

from irm_core import datasets, methods
from irm_core.cli import flags, options, output
from irm_core.common import InputError, describe, devices
from irm_core.config import FIELDS, RunConfig, parsing, presets
from irm_core.config.readiness import plan_of
from irm_core.exports import run_tables
from irm_core.results import naming
from irm_core.runs import Run, run_id
from irm_core.training.placing import device_for
from irm_core.training.runner import train as train_run

SUGGEST_BFLOAT16_AFTER_SECONDS = 30


@options.with_run_options
def train(
    fields: dict[str, Any],
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Train one run. A run that is already stored is reused."""
    grid, asked = parsing.grid(test_betas), RunConfig(**fields)
    for name in sorted(presets.unused_fields(asked) & set(fields)):
        output.note(f"{asked.method} has no use for {FIELDS[name].flag}; it is ignored.")
    config = asked.resolve()
    plan_of(config)  # refuses a run that would fail
    if adapted := naming.adaptation(config):
        output.note(f"{adapted} --preset quick leaves them as they were.")
    if config.dataset == "table":
        output.note(datasets.get(config.dataset).contents(config).summary)
    try:
        with output.stage_bar() as observer:
            run = train_run(config, device=device, observer=observer)
    except InputError:
        raise
    except Exception as error:
        run = Run.failed(run_id(config), config, describe(error))

    if as_json:
        output.print_json(run.to_json(grid))
    elif run.score:
        output.print_answer(run, grid)
        output.print_summary(run_tables.one_model(run.score, grid))
        output.print_curve(run.score, grid)
        print(f"\n{_origin(run)}")
    if run.message:
        output.note(run.message if run.status != "failed" else f"Failed: {run.message}")
    if not run.score:
        raise typer.Exit(1)
    _suggest_bfloat16(run, device)


def _origin(run: Run) -> str:
    config = run.config
    shown = ["dataset", "batch_size", "seed"] + ["selection"] * (config.selection != "last")
    parts = [naming.phrase(name, getattr(config, name)) for name in shown]
    steps = naming.phrase("steps", run.steps)
    took = f"{steps} in {run.train_seconds:.1f} s on {run.machine.get('device')}"
    origin = "from the store" if run.cached else "stored"
    return f"{methods.title_of(config.method)} · {' · '.join(parts)}\n{took}; {origin} as {run.id}"


def _suggest_bfloat16(run: Run, device: str) -> None:
    was_slow = not run.cached and run.train_seconds > SUGGEST_BFLOAT16_AFTER_SECONDS
    in_float32 = run.config.precision == "float32"
    if was_slow and in_float32 and devices.has_fast_bfloat16(device_for(run.config, device).device):
        output.note("This hardware multiplies bfloat16: --precision bfloat16 may be faster.")
