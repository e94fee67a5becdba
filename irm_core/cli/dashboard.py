"""irm-lab app."""

import os
from typing import Annotated

import typer

from irm_core.cli import flags
from irm_core.common import devices


def app(
    context: typer.Context,
    device: flags.Device = "auto",
    plugin: flags.Plugins = None,
    read_only: Annotated[
        bool, flags.switch("--read-only", "Show results; train and change nothing.")
    ] = False,
    share_data: Annotated[
        bool, flags.switch("--share-data", "Let visitors see your own data, and its runs.")
    ] = False,
) -> None:
    """Start the dashboard. Other flags go to Streamlit, such as --server.port 8600."""
    from irm_core.ui.launch import launch

    # Both are checked here, so that a mistake shows in the terminal and not in a visitor's page.
    if device != "auto":
        os.environ[devices.DEVICE_VARIABLE] = str(devices.choose(device))
    if plugin:
        from irm_core.config import plugins  # with every method and dataset

        plugins.load_once(plugin)
    launch(context.args, read_only=read_only, share_data=share_data)
