"""A Chromium tab that loads scripts as a visitor's does.

Playwright turns on the script inspector, which makes Chromium parse Plotly several times over.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from websockets.sync.client import ClientConnection, connect

PATIENCE_SECONDS = 120
_SETTLING_SECONDS = 3  # Chromium's own start keeps a core busy
_FLAGS = [
    *("--headless", "--no-sandbox", "--no-first-run", "--window-size=1280,860"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *("--disable-background-networking", "--disable-component-update", "--disable-extensions"),
    "--remote-debugging-port=0",
]


class Tab:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    def open(self, url: str) -> None:
        self._call("Page.navigate", url=url)

    def wait_for(self, selector: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        is_there = f"!!document.querySelector({json.dumps(selector)})"
        while not self._call("Runtime.evaluate", expression=is_there)["result"].get("value"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The page has no {selector}")
            time.sleep(0.02)

    def _call(self, method: str, **parameters: str) -> Any:
        self._connection.send(json.dumps({"id": 0, "method": method, "params": parameters}))
        return json.loads(self._connection.recv(PATIENCE_SECONDS))["result"]


@contextmanager
def new_tab() -> Iterator[Tab]:
    """In a browser with an empty cache."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [shutil.which("chromium") or "chromium", *_FLAGS, f"--user-data-dir={profile}"]
        with subprocess.Popen([*command, "about:blank"], stderr=subprocess.DEVNULL) as chromium:
            try:
                time.sleep(_SETTLING_SECONDS)
                port = Path(profile, "DevToolsActivePort").read_text(encoding="utf-8").split()[0]
                with urlopen(f"http://127.0.0.1:{port}/json") as listing:
                    page = next(one for one in json.load(listing) if one["type"] == "page")
                with connect(page["webSocketDebuggerUrl"]) as connection:
                    yield Tab(connection)
            finally:
                chromium.terminate()
