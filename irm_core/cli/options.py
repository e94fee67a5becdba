"""The options that describe a run, declared once for train, sweep and tune."""

import csv
import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core import datasets, methods
from irm_core.cli import flags, output
from irm_core.config import DATA_FIELDS, parsing, plugins, presets
from irm_core.config.run_config import ESTIMATORS, PRECISIONS, SCHEDULES, SELECTIONS, RunConfig
from irm_core.datasets.base import COLUMN_FIELDS
from irm_core.methods import recipes
from irm_core.results.glossary import FIELD_HELP

TestBetas = Annotated[
    str,
    typer.Option(metavar="LOW:HIGH:STEP", help="The β values to report. They never retrain."),
]
DEFAULT_TEST_BETAS = "0.05:0.95:0.05"


def _one_of(names: Any) -> tuple[str, Callable[[str], Any]]:
    return "|".join(names), str


def _names(text: str) -> list[str]:
    """Read as a line of CSV, so that a name with a comma can be quoted."""
    return [name.strip() for row in csv.reader(text.splitlines()) for name in row if name.strip()]


_NUMBER = ("X", parsing.value)
_WHOLE = ("N", parsing.value)
_SWITCH = ("true|false", parsing.value)

# Field: how its value is shown in the help, and how it is read. RunConfig does the checking.
_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "dataset": ("NAME", str),
    "data": ("PATH", str),
    "encoding": ("NAME", str),
    "sheet": ("NAME", str),
    **dict.fromkeys(COLUMN_FIELDS, ("COLUMN", str)),
    "drop": ("COLUMN,...", _names),
    "levels": ("class/domain", str),
    "skip_incomplete": _SWITCH,
    "whole_split": _SWITCH,
    "method": ("NAME", str),
    "preset": _one_of(presets.PRESETS),
    "batch_size": ("N|full", parsing.value),
    "recipe": _one_of(recipes.RECIPES),
    "seed": _WHOLE,
    "train_betas": ("B,B,...", parsing.betas),
    "second_betas": ("B,B,...", parsing.betas),
    "label_noise": _NUMBER,
    "held_out": ("DOMAIN", str),
    "environment_size": _WHOLE,
    "epochs": _WHOLE,
    "steps": _WHOLE,
    "lr": _NUMBER,
    "schedule": _one_of(SCHEDULES),
    "l2": _NUMBER,
    "penalty_weight": _NUMBER,
    "warmup": _NUMBER,
    "estimator": _one_of(ESTIMATORS),
    "rescale_loss": _SWITCH,
    "loss_gain": _NUMBER,
    "reset_optimiser": _SWITCH,
    "network": ("NAME", str),
    "backbone": ("NAME", str),
    "augment": _SWITCH,
    "hidden": _WHOLE,
    "selection": _one_of(SELECTIONS),
    "precision": _one_of(PRECISIONS),
}
_NAMES = {"dataset": list(datasets.DATASETS), "method": list(methods.BUILT_IN)}
_Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of the method or recipe: see irm-lab methods.",
    ),
]


def read_field(name: str, text: str) -> Any:
    """The value of a config field, or of a method's own setting."""
    return _FIELDS[name][1](text) if name in _FIELDS else parsing.value(text)


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the run options to a command. Its first argument gets those given, as config fields."""

    return _with_options(command, list(_FIELDS), {"settings": _Settings})


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, with only the options that say what the data is and how to read it."""
    own = (
        *DATA_FIELDS,
        *COLUMN_FIELDS,
        "drop",
        "levels",
        "skip_incomplete",
        "held_out",
        "backbone",
    )
    return _with_options(command, own, {})


def _with_options(
    command: Callable[..., None], names: Sequence[str], more: dict[str, Any]
) -> Callable[..., None]:
    @functools.wraps(command)
    def wrapper(
        *, plugin: list[Path] | None, settings: list[str] | None = None, **given: Any
    ) -> None:
        plugins.load_once(plugin or [])
        texts = {name: given.pop(name) for name in names}
        texts["drop"] = "\n".join(texts["drop"] or []) or None
        fields = {name: read_field(name, text) for name, text in texts.items() if text is not None}
        own = {}
        for name, (*earlier, last) in parsing.assignments(settings or []).items():
            own[name] = parsing.value(last)
            if set(earlier) - {last}:
                output.note(f"--set {name} is given more than once; the last, {last}, is used.")
        command(fields=fields | {"settings": own}, **given)

    annotations = {name: _annotation(name) for name in names}
    annotations |= more | {"plugin": flags.Plugins}
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        *(
            p.replace(kind=keyword)
            for p in list(inspect.signature(command).parameters.values())[1:]
        ),
        *(
            inspect.Parameter(n, keyword, default=None, annotation=a)
            for n, a in annotations.items()
        ),
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _annotation(name: str) -> Any:
    text = f"One of: {', '.join(_NAMES[name])}." if name in _NAMES else FIELD_HELP[name]
    if (default := getattr(RunConfig, name)) is not None:
        text += f"  [default: {default}]"
    flag = "--" + name.replace("_", "-")
    option = typer.Option(flag, metavar=_FIELDS[name][0], help=text)
    # A second --drop must not replace the first, which would put its column back unnoticed.
    return Annotated[list[str] | None, option] if name == "drop" else Annotated[str | None, option]
