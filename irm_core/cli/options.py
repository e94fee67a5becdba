"""The options that describe a run, made from its fields' declarations."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core.cli import flags, output
from irm_core.config import FIELDS, parsing, plugins
from irm_core.config.fields import Field
from irm_core.config.run_config import READING_FIELDS

TestBetas = Annotated[
    str, flags.value("LOW:HIGH:STEP", "The β values to report. They never retrain.")
]
DEFAULT_TEST_BETAS = "0.05:0.95:0.05"

_Settings = Annotated[
    list[str] | None,
    flags.value("NAME=VALUE", "A setting of the method or recipe: see irm-lab methods.", "--set"),
]


def read_field(name: str, text: str) -> Any:
    """The value of a config field, or of a method's own setting."""
    if name not in FIELDS:
        return parsing.value(text)
    return FIELDS[name].type.parse([text] if FIELDS[name].type.repeats else text)


def with_fields(
    fields: Mapping[str, Field], **more: Any
) -> Callable[[flags.Command], flags.Command]:
    """Give a command an option for each field. Its argument `fields` gets those that are set."""

    def build(
        plugin: list[Path] | None = None, settings: list[str] | None = None, **texts: Any
    ) -> dict[str, Any]:
        plugins.load_once(plugin or [])
        typed = {name: text for name, text in texts.items() if text not in (None, [])}
        given = {name: fields[name].type.parse(text) for name, text in typed.items()}
        return given | ({"settings": _own_settings(settings or [])} if "settings" in more else {})

    annotations = {name: _annotation(field) for name, field in fields.items()} | more
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    return lambda command: flags.expanded(command, "fields", options, build)


def _own_settings(texts: list[str]) -> dict[str, Any]:
    own = {}
    for name, (*earlier, last) in parsing.assignments(texts).items():
        own[name] = parsing.value(last)
        if set(earlier) - {last}:
            output.note(f"--set {name} is given more than once; the last, {last}, is used.")
    return own


def _annotation(field: Field) -> Any:
    kind = field.type
    if not kind.metavar:
        return Annotated[bool | None, typer.Option(field.flag, help=field.help)]
    is_listed = kind.choices and kind.metavar == "NAME"
    text = f"One of: {', '.join(kind.choices)}." if is_listed else field.help
    if field.default is not None:
        text += f"  [default: {field.default}]"
    option = typer.Option(field.flag, metavar=kind.metavar, help=text)
    return Annotated[list[str] | None, option] if kind.repeats else Annotated[str | None, option]


with_run_options = with_fields(FIELDS, settings=_Settings, plugin=flags.Plugins)
with_data_options = with_fields(
    READING_FIELDS | {name: FIELDS[name] for name in ("held_out", "backbone")}, plugin=flags.Plugins
)
