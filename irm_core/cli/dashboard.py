"""irm-lab app."""

import os
import sys

import typer

from irm_core import devices, plugins
from irm_core.cli import options
from irm_core.paths import dashboard_folder


def app(
    context: typer.Context, device: options.Device = "auto", plugin: options.Plugins = None
) -> None:
    """Start the dashboard. Other flags go to Streamlit, such as --server.port 8600."""
    from streamlit.web import cli as streamlit_cli

    # Both are checked here, so that a mistake shows in the terminal and not in a visitor's page.
    if device != "auto":
        os.environ[devices.DEVICE_VARIABLE] = str(devices.choose(device))
    plugins.load_once(plugin or [])
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *context.args]
    streamlit_cli.main(prog_name="streamlit")
