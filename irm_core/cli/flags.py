"""Flags that many commands have, whether or not they describe a run."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer


def value(metavar: str, text: str, *flag: str) -> Any:
    """An option that takes a value. Its flag is its parameter's name, unless one is given."""
    return typer.Option(*flag, metavar=metavar, help=text)


def switch(flag: str, text: str) -> Any:
    """Its flag is given, or Typer would add a --no- form."""
    return typer.Option(flag, help=text)


Json = Annotated[bool, switch("--json", "Print JSON, and nothing else.")]
RunId = Annotated[str, typer.Argument(help="A stored run's id: see irm-lab runs.")]
Device = Annotated[str, value("auto|cpu|cuda|mps", "Where to train.")]
Workers = Annotated[int, value("N", "Local processes.")]
Plugins = Annotated[
    list[Path] | None, value("FILE", "A Python file with your own methods or networks.", "--plugin")
]

Command = Callable[..., None]


def expanded(
    command: Command, name: str, options: Iterable[inspect.Parameter], build: Callable[..., Any]
) -> Command:
    """The command with these options in place of its argument `name`, which `build` makes of them.

    In the help, those that replace the first argument come last.
    """
    added = {option.name: option for option in options}

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        built = build(**{key: given.pop(key) for key in added})
        command(**given, **{name: built})

    own = list(inspect.signature(command).parameters.values())
    place = [parameter.name for parameter in own].index(name)
    del own[place]
    place = place or len(own)
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*own[:place], *added.values(), *own[place:])
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
