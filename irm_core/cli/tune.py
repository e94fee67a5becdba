"""irm-lab tune."""

import dataclasses
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from irm_core.cli import options, output
from irm_core.common import InputError, plurals
from irm_core.config import RunConfig, presets
from irm_core.config.command import train_command
from irm_core.sweep import tuning


@options.with_run_options
def tune(
    fields: dict[str, Any],
    trials: Annotated[int, typer.Option(metavar="N", help="Settings to try, in all.")] = 30,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="Seeds, from 9000 up, for each promising trial.")
    ] = 3,
    goal: Annotated[
        str,
        typer.Option(
            metavar="|".join(tuning.GOALS),
            help="Score the worst validation environment or group, or the training ones alone.",
        ),
    ] = "worst-case",
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Search a method's settings on validation data. Settings that you give stay fixed."""
    if "seed" in fields:
        raise InputError(f"Tuning uses seeds from 9000 up, not --seed {fields['seed']}.")
    config = RunConfig(**fields)
    with redirect_stdout(sys.stderr), output.progress_bar() as show:

        def report(best: tuning.Tuning) -> None:
            output.note(f"[{best.trials}/{trials}] best so far {output.percent(best.score)}%")
            show("Trials", best.trials, trials)

        best = tuning.tune(
            config, trials=trials, seeds=repeats, goal=goal, device=device, on_trial=report
        )
    if as_json:
        output.print_json(dataclasses.asdict(best))
        return
    print(
        f"Best of {plurals.count(best.trials, 'trial')}, on validation data: {goal} accuracy "
        f"{output.percent(best.score)}%, average {output.percent(best.avg_acc)}%, "
        f"gap {output.percent(best.acc_gap)} points.\n"
    )
    print(train_command(RunConfig(**presets.merged(config.to_dict(), best.values))))
