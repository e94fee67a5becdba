"""Starting the server from the command line."""

import os
import sys
from collections.abc import Sequence

from streamlit.web import cli

from irm_core.common.paths import dashboard_folder

READ_ONLY_VARIABLE = "IRM_LAB_READ_ONLY"


def launch(streamlit_flags: Sequence[str], *, read_only: bool = False) -> None:
    """In this process, so that the pages see the plugins that it has loaded."""
    if read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *streamlit_flags]
    cli.main(prog_name="streamlit")
