"""Starting the server from the command line."""

import sys
from collections.abc import Sequence

from streamlit.web import cli

from irm_core.paths import dashboard_folder


def launch(streamlit_flags: Sequence[str]) -> None:
    """In this process, so that the pages see the plugins that it has loaded."""
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *streamlit_flags]
    cli.main(prog_name="streamlit")
