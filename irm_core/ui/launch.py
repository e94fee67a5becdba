"""Starting the server from the command line. It listens first, and imports the pages meanwhile."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module

from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import delta_generator
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime import Runtime, RuntimeState
from streamlit.web import cli
from streamlit.web.server.starlette import starlette_app

from irm_core.common.paths import dashboard_folder
from irm_core.ui.static_files import PlotlyFirst, Remembered

READ_ONLY_VARIABLE = "IRM_LAB_READ_ONLY"


def launch(streamlit_flags: Sequence[str], *, read_only: bool = False) -> None:
    """In this process, so that the pages see the plugins that it has loaded."""
    if read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
    _speed_up_streamlit()
    importing = threading.Thread(target=_import_pages, daemon=True)
    importing.start()
    usual = starlette_app.create_streamlit_middleware
    outer = [Middleware(Remembered), Middleware(_visits_after, importing)]
    starlette_app.create_streamlit_middleware = lambda: [*outer, *usual(), Middleware(PlotlyFirst)]
    sys.argv = ["streamlit", "run", str(dashboard_folder() / "app.py"), *streamlit_flags]
    cli.main(prog_name="streamlit")


def _speed_up_streamlit() -> None:
    skip_search_for_components()
    # Before its first element, it would inspect every module to see whether it runs in a console.
    delta_generator._use_warning_has_been_displayed = True
    # Each message and each piece of a file waits its turn behind a thread that imports or computes.
    sys.setswitchinterval(0.0005)
    FileResponse.chunk_size = 8 * 2**20


def skip_search_for_components() -> None:
    """Streamlit would read every installed package's metadata first. The pages use none of them."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


def _import_pages() -> None:
    """Once the server listens, and while the browser is still loading its scripts."""
    while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
        time.sleep(0.02)
    for name in ("shell", "views.results", "views.examples"):
        import_module(f"irm_core.ui.{name}")


def _visits_after(app: ASGIApp, importing: threading.Thread) -> ASGIApp:
    """Two threads that import one package in different orders can find it half made."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and importing.is_alive():
            await asyncio.to_thread(importing.join)
        await app(scope, receive, send)

    return serve
