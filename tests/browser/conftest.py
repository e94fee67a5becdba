"""A real server and a real Chromium. Tests here are skipped where Chromium is not on PATH."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest

from irm_core import Store

sync_api = pytest.importorskip("playwright.sync_api")

PATIENCE_SECONDS = 120
sync_api.expect.set_options(timeout=1000 * PATIENCE_SECONDS)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)


@dataclass
class Server:
    port: int
    store: Store
    process: subprocess.Popen

    def url(self, page="", **parameters):
        return f"http://127.0.0.1:{self.port}/{page}?{urlencode(parameters)}".rstrip("?")


@pytest.fixture(scope="session")
def chromium():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None) or pytest.skip("Chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        # Without a pretended GPU and with fewer collections of garbage, a page loads sooner.
        browser = playwright.chromium.launch(
            executable_path=program,
            args=[
                "--disable-gpu",
                "--js-flags=--min-semi-space-size=64 --initial-old-space-size=512",
                "--disable-software-rasterizer",
            ],
        )
        yield browser
        browser.close()


@pytest.fixture
def start_server(chromium, cache, tmp_path):
    """Starts `irm-lab app` with extra arguments, on the test's cache. It has served nothing yet."""
    with ExitStack() as stack:

        def start(*arguments):
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
            command = [sys.executable, "-m", "irm_core", "app", *arguments]
            log = tmp_path / f"server-{port}.log"
            process = subprocess.Popen(
                [*command, f"--server.port={port}", "--server.headless=true"],
                cwd=tmp_path,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                stdout=stack.enter_context(log.open("w")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(_stop, process)
            _wait_for_port(port, process, log)
            return Server(port, Store(), process)

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def visit(chromium):
    """Opens a URL in a new browser context, as another person would, and waits for the page."""
    with ExitStack() as stack:

        def open_url(url, **options):
            options = {
                "viewport": {"width": 1280, "height": 720},
                "reduced_motion": "reduce",
            } | options
            page = stack.enter_context(chromium.new_context(**options)).new_page()
            page.set_default_timeout(1000 * PATIENCE_SECONDS)
            page.goto(url)
            settle(page)
            return page

        yield open_url


def settle(page):
    """Wait until the page has been drawn, and check that it shows no exception."""
    page.get_by_role("heading", level=1).first.wait_for()
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
    assert page.get_by_test_id("stException").all_inner_texts() == []


def _wait_for_port(port, process, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{log.read_text()}")


def _stop(process):
    process.kill()
    process.wait()
