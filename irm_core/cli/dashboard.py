"""irm-lab app."""

import os
from typing import Annotated

import typer

from irm_core.cli import options
from irm_core.common import devices
from irm_core.config import plugins


def app(
    context: typer.Context,
    device: options.Device = "auto",
    plugin: options.Plugins = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Show results; train and change nothing.")
    ] = False,
) -> None:
    """Start the dashboard. Other flags go to Streamlit, such as --server.port 8600."""
    from irm_core.ui.launch import launch

    # Both are checked here, so that a mistake shows in the terminal and not in a visitor's page.
    if device != "auto":
        os.environ[devices.DEVICE_VARIABLE] = str(devices.choose(device))
    plugins.load_once(plugin or [])
    launch(context.args, read_only=read_only)
