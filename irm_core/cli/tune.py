"""irm-lab tune."""

import dataclasses
from typing import Annotated, Any

from irm_core.cli import flags, options, output
from irm_core.common import InputError, checks, plurals
from irm_core.common.settings import Range, Search
from irm_core.config import RunConfig, parsing
from irm_core.config.command import train_command
from irm_core.experiments import tuning
from irm_core.scores.intervals import points

Repeats = Annotated[int, flags.value("N", "Seeds, from 9000 up, for each promising trial.")]
Goal = Annotated[
    str | None,
    flags.value(
        "|".join(tuning.GOALS),
        "What a trial is scored by. Each method has its own default: see irm-lab methods.",
    ),
]
Ranges = Annotated[
    list[str] | None,
    flags.value("NAME=LOW:HIGH", "Where to search a setting; or A,B,...", "--range"),
]


def read_ranges(texts: list[str] | None) -> dict[str, Search]:
    ranges: dict[str, Search] = {}
    for name, lists in parsing.assignments(texts or []).items():
        text = ",".join(lists)
        if ":" not in text:
            ranges[name] = [options.read_field(name, item) for item in parsing.items(text)]
            continue
        ends = map(parsing.value, text.split(":", 1))
        low, high = (checks.number(f"Each end of {name}'s range", end, 0, 1e30) for end in ends)
        ranges[name] = Range(low, high, log=low > 0)
    return ranges


@options.with_run_options
def tune(
    fields: dict[str, Any],
    trials: Annotated[int, flags.value("N", "Settings to try, in all.")] = 30,
    repeats: Repeats = 3,
    goal: Goal = None,
    ranges: Ranges = None,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Search a method's settings on validation data. Settings that you give stay fixed."""
    if "seed" in fields:
        raise InputError(f"Tuning uses seeds from 9000 up, not --seed {fields['seed']}.")
    config = RunConfig(**fields)
    with output.progress_bar() as show:

        def report(best: tuning.Tuning) -> None:
            output.note(f"[{best.trials}/{trials}] chosen so far: {points(best.score)}%")
            show("Trials", best.trials, trials)

        best = tuning.tune(
            config,
            trials=trials,
            seeds=repeats,
            goal=goal,
            ranges=read_ranges(ranges),
            device=device,
            on_trial=report,
        )
    for warning in best.warnings:
        output.note(f"Warning: {warning}")
    if as_json:
        output.print_json(dataclasses.asdict(best))
        return
    print(_choice(best), _figures(best), "", train_command(best.applied_to(config)), sep="\n")


def _choice(best: tuning.Tuning) -> str:
    trials = plurals.count(best.trials, "trial")
    if best.trials == 1:
        return "The defaults are kept, because they are the first trial and there was no other."
    if best.lead is None or best.margin is None:
        return f"The defaults are kept, because they scored highest of {trials}."
    lead = f"{points(best.lead)} points, and noise could explain {points(best.margin)}."
    if best.kept_defaults:
        return (
            "The defaults are kept, because nothing beat them beyond the noise. "
            f"The best of {trials} leads by {lead}"
        )
    return f"These settings, chosen from {trials}, beat the defaults by {lead}"


def _figures(best: tuning.Tuning) -> str:
    score = f"accuracy {points(best.score)}%"
    if domains := ", ".join(best.held_out_in_turn):
        kind = "worst-group" if best.goal == "worst-group" else "mean"
        return f"On training domains held out in turn ({domains}): {kind} {score}."
    return (
        f"On validation data: {best.goal} {score}, average {points(best.avg_acc)}%, "
        f"gap {points(best.acc_gap)} points."
    )
