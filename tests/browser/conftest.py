"""A real server and a real Chromium. Tests here are skipped where Chromium is not on PATH.

Both are slow to start, so tests share them. The browser keeps one profile and one tab, and the
servers keep their ports, which lets Chromium reuse its compiled scripts.
"""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from irm_core import Store

sync_api = pytest.importorskip("playwright.sync_api")

PATIENCE_SECONDS = int(os.environ.get("BROWSER_PATIENCE", 120))
HELD = Path(__file__).with_name("held.py")
sync_api.expect.set_options(timeout=1000 * PATIENCE_SECONDS)

# Chromium sends any name under localhost to loopback; the server takes this one for a visitor's.
VISITORS_HOST = "class.localhost"
_OWN_HOSTS = ("127.0.0.1", VISITORS_HOST)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)


@dataclass
class Server:
    port: int
    store: Store
    process: subprocess.Popen

    @classmethod
    def start(cls, port, folder, *arguments):
        command = [sys.executable, "-m", "irm_core", "app", *map(str, arguments)]
        log = folder / f"server-{port}.log"
        with log.open("ab") as output:
            process = subprocess.Popen(
                [*command, f"--server.port={port}", "--server.headless=true"],
                cwd=folder,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        server, deadline = cls(port, Store(), process), time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return server
            time.sleep(0.1)
        server.stop()
        pytest.fail(f"The server did not start:\n{log.read_text('utf-8')}")

    def url(self, page="", **parameters):
        return f"http://127.0.0.1:{self.port}/{page}?{urlencode(parameters)}".rstrip("?")

    def release(self, *seeds):
        """Let the method `held` finish these seeds."""
        for seed in seeds:
            (self.store.folder.parent / f"go-{seed}").touch()

    def stop(self):
        self.process.kill()
        self.process.wait()


class Servers:
    """One that tests share, and a port for those that need their own."""

    def __init__(self, folder):
        self.folder, self.shared = folder, None
        with socket.socket() as one, socket.socket() as other:
            one.bind(("127.0.0.1", 0))
            other.bind(("127.0.0.1", 0))
            self.shared_port, self.own_port = one.getsockname()[1], other.getsockname()[1]


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    servers = Servers(tmp_path_factory.mktemp("servers"))
    yield servers
    if servers.shared:
        servers.shared.stop()


@pytest.fixture(autouse=True)
def cache(servers, monkeypatch):
    """Empty as in any test, but always in the place where the shared server looks."""
    folder = servers.folder / "cache"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    monkeypatch.setenv("IRM_LAB_CACHE", str(folder))
    monkeypatch.delenv("IRM_LAB_DATA", raising=False)
    return folder


@contextmanager
def playwright_that_ends(seconds=20):
    """Stopping it closes its browsers, and can wait for ever for one that has already gone."""
    others = set(psutil.Process().children())
    playwright = sync_api.sync_playwright().start()
    (driver,) = set(psutil.Process().children()) - others
    try:
        yield playwright
    finally:
        watchdog = threading.Timer(seconds, driver.kill)
        watchdog.start()
        playwright.stop()
        watchdog.cancel()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """The browser's one profile."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None) or pytest.skip("Chromium is not on PATH")
    with playwright_that_ends() as playwright:
        profile = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=program,
            reduced_motion="reduce",
            args=[
                # No other host can be reached. Playwright's routes would turn the cache off.
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + ", EXCLUDE ".join(_OWN_HOSTS),
                # Without a pretended GPU and with fewer collections of garbage, pages load sooner.
                "--disable-gpu",
                "--disable-software-rasterizer",
                "--js-flags=--min-semi-space-size=64 --initial-old-space-size=512",
            ],
        )
        profile.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield profile


@pytest.fixture
def server(chromium, servers, cache):
    """The shared server, with an empty store, an idle queue and the method `held`."""
    if not servers.shared or servers.shared.process.poll() is not None:
        servers.shared = Server.start(servers.shared_port, servers.folder, "--plugin", HELD)
    yield servers.shared
    if any(cache.glob("queue/**/*.json")):
        servers.shared.stop()


@pytest.fixture
def start_server(chromium, servers, tmp_path):
    """Starts `irm-lab app` with extra arguments, in place of the last. It has served nothing."""
    with ExitStack() as stack:

        def start(*arguments):
            stack.close()
            server = Server.start(servers.own_port, tmp_path, *arguments)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def visit(chromium):
    """Opens a URL and waits for the page, which must ask no other host for anything.

    A test's first visit gets the tab that tests share, and each further one a new tab.
    """
    pages, outside = [], []

    def note(request):
        address = urlsplit(request.url)
        if address.scheme.startswith(("http", "ws")) and address.hostname not in _OWN_HOSTS:
            outside.append(request.url)

    def open_url(url, viewport=None, color_scheme=None):
        page = chromium.pages[0] if chromium.pages and not pages else chromium.new_page()
        pages.append(page)
        page.on("websocket", note)
        page.set_viewport_size(viewport or {"width": 1280, "height": 720})
        page.emulate_media(color_scheme=color_scheme or "null")
        page.goto(url)
        settle(page)
        return page

    open_url.outside = outside
    chromium.on("request", note)
    yield open_url
    chromium.remove_listener("request", note)
    for page in pages:
        page.remove_listener("websocket", note)
    for page in chromium.pages[1:]:
        page.close()
    for page in chromium.pages:
        page.unroute_all()
        page.goto("about:blank")
    chromium.set_offline(False)
    chromium.clear_cookies()
    assert outside == []


def settle(page):
    """Wait until the page has been drawn, and check that it shows no exception."""
    page.get_by_role("heading", level=1).first.wait_for()
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
    assert page.get_by_test_id("stException").all_inner_texts() == []


def headline(page):
    return page.locator(".st-key-answer").first


def unfold(page, label="All figures and notes"):
    page.locator("summary", has_text=label).click()
