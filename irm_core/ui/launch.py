"""Starting the server from the command line."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module

from starlette.middleware import Middleware
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime import Runtime, RuntimeState
from streamlit.web import cli
from streamlit.web.server.starlette import starlette_app

from irm_core.common.paths import dashboard_folder
from irm_core.ui.static_files import Remembered

READ_ONLY_VARIABLE = "IRM_LAB_READ_ONLY"


def launch(streamlit_flags: Sequence[str], *, read_only: bool = False) -> None:
    """In this process, so that the pages see the plugins that it has loaded."""
    if read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
    skip_search_for_components()
    usual = starlette_app.create_streamlit_middleware
    starlette_app.create_streamlit_middleware = lambda: [Middleware(Remembered), *usual()]
    threading.Thread(target=_import_pages_meanwhile, daemon=True).start()
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *streamlit_flags]
    cli.main(prog_name="streamlit")


def skip_search_for_components() -> None:
    """Streamlit would read every installed package's metadata first. The pages use none of them."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


def _import_pages_meanwhile() -> None:
    """Once the server listens, and while the browser is still loading its scripts."""
    while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
        time.sleep(0.02)
    for name in ("shell", "views.results", "views.examples"):
        import_module(f"irm_core.ui.{name}")
