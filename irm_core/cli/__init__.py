"""The irm-lab command. Each subcommand imports what is slow only when it runs."""

import gc
import sys
from pkgutil import resolve_name

import typer

from irm_core.cli import streams

_COMMANDS = {
    "app": "dashboard:app",
    "train": "train:train",
    "sweep": "sweep:sweep",
    "tune": "tune:tune",
    "compare": "compare:compare",
    "explain": "using:explain",
    "predict": "using:predict",
    "runs": "listing:runs",
    "stress": "stress:stress",
    "audit": "audit:audit",
    "data": "data:data",
    "reproduce": "reproduce:reproduce",
    "methods": "listing:list_methods",
    "doctor": "doctor:doctor",
}
_HELP = "Train invariant risk minimisation methods and see whether their invariance holds."
_FOR_STREAMLIT = {"allow_extra_args": True, "ignore_unknown_options": True}


def application(*names: str) -> typer.Typer:
    """With these subcommands, or with all."""
    command = typer.Typer(
        help=_HELP,
        callback=lambda: None,  # or a lone subcommand would become the command itself
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in names or _COMMANDS:
        add = command.command(name, context_settings=_FOR_STREAMLIT if name == "app" else None)
        add(resolve_name(f"{__name__}.{_COMMANDS[name]}"))
    return command


def main() -> None:
    # Starting makes many objects and no garbage; at the default, collections cost 0.3 s of it.
    gc.set_threshold(50_000)
    asked = [word for word in sys.argv[1:2] if word in _COMMANDS]
    with streams.guarded():
        if asked == ["app"] and _are_all_streamlits(flags := sys.argv[2:]):
            from irm_core.ui.launch import launch

            launch(flags)  # Typer would take a sixth of the start to find nothing to parse
        else:
            application(*asked)(prog_name="irm-lab")


def _are_all_streamlits(words: list[str]) -> bool:
    """The names of its flags have a dot, as in --server.port, and ours have none."""
    return all("." in word.partition("=")[0] for word in words if word.startswith("-"))
