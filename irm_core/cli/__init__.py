"""The irm-lab command. Each subcommand imports what is slow only when it runs."""

import gc

import typer

from irm_core.cli import (
    audit,
    compare,
    dashboard,
    data,
    doctor,
    listing,
    reproduce,
    streams,
    stress,
    sweep,
    train,
    tune,
)

app = typer.Typer(
    help="Train invariant risk minimisation methods and see whether their invariance holds.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    dashboard.app
)
app.command()(train.train)
app.command()(sweep.sweep)
app.command()(tune.tune)
app.command()(compare.compare)
app.command()(listing.runs)
app.command()(stress.stress)
app.command()(audit.audit)
app.command()(data.data)
app.command()(reproduce.reproduce)
app.command("methods")(listing.list_methods)
app.command()(doctor.doctor)


def main() -> None:
    # Starting makes many objects and no garbage; at the default, collections cost 0.3 s of it.
    gc.set_threshold(50_000)
    with streams.guarded():
        app(prog_name="irm-lab")
