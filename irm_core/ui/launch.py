"""Starting the server from the command line."""

import os
import runpy
import signal
import sys
from collections.abc import Sequence

from irm_core.common.paths import dashboard_folder

READ_ONLY_VARIABLE, SHARE_VARIABLE = "IRM_LAB_READ_ONLY", "IRM_LAB_SHARE_DATA"


def launch(
    streamlit_flags: Sequence[str], *, read_only: bool = False, share_data: bool = False
) -> None:
    """In this process, so that the pages see the plugins that it has loaded."""
    if read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
    if share_data:
        os.environ[SHARE_VARIABLE] = "1"
    # The server raises these again once it has stopped. Being asked to stop is no failure.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *streamlit_flags]
    runpy.run_module("streamlit", run_name="__main__")
