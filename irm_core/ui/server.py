"""What app.py gives to st.App. The server listens first, and imports the pages meanwhile."""

import asyncio
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pkgutil import resolve_name
from threading import Thread

import streamlit as st
from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from irm_core.ui.static_files import Remembered, with_plotly

# Private parts of Streamlit. Replacing them only saves time, so one that has gone is passed over.
SLOW_CHECKS = {
    # It reads every installed package's metadata, to find components that the pages do not use.
    "streamlit.components.v2.component_manager:BidiComponentManager": (
        "discover_and_register_components"
    ),
    # It inspects every module, to see whether it runs in a console.
    "streamlit.delta_generator": "_maybe_print_use_warning",
}


def speed_up() -> None:
    skip_slow_checks()
    # Each message and each piece of a file waits its turn behind a thread that imports or computes.
    sys.setswitchinterval(0.0005)
    FileResponse.chunk_size = 8 * 2**20


def skip_slow_checks() -> None:
    for owner, name in SLOW_CHECKS.items():
        with suppress(ImportError, AttributeError):
            setattr(resolve_name(owner), name, lambda *_, **__: None)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    _importing.start()
    if not st.get_option("server.headless"):  # st.App opens no browser
        Thread(target=webbrowser.open, args=[own_url()], daemon=True).start()
    yield


def own_url() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host, address = st.get_option("browser.serverAddress"), st.get_option("server.address")
    if host == "localhost" and address not in (None, "", "0.0.0.0", "::"):
        host = f"[{address}]" if ":" in address else address
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{st.get_option('browser.serverPort')}/{path}"


def _import_pages() -> None:
    for name in ("shell", "views.results", "views.examples"):
        import_module(f"irm_core.ui.{name}")


def _visits_after_imports(app: ASGIApp) -> ASGIApp:
    """Two threads that import one package in different orders can find it half made."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and _importing.is_alive():
            await asyncio.to_thread(_importing.join)
        await app(scope, receive, send)

    return serve


_importing = Thread(target=_import_pages, daemon=True)
MIDDLEWARE = [Middleware(Remembered), Middleware(with_plotly), Middleware(_visits_after_imports)]
