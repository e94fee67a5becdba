"""The dashboard, as Chromium sees it. The browser shares the machine's cores with the server."""

import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median, quantiles

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.listing import fill_store
from benchmarks.measuring import IRM_LAB, Figure, empty_cache, seconds
from irm_core import Store
from irm_core.ui.shell import PAGES

REDRAWS = 60
_IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'
CHART = ".js-plotly-plot .scatterlayer .trace"

# Resolves to the milliseconds from the next release of the mouse until a curve starts elsewhere.
_TIME_REDRAW = """() => {
  const start = () => document.querySelector(".js-plotly-plot")?.data?.at(-1)?.x?.[0];
  const before = start();
  window.redraw = new Promise((resolve, reject) => addEventListener("pointerup", () => {
    const released = performance.now();
    setTimeout(() => reject(new Error(`The curve still starts at ${before}`)), 20000);
    const check = () => ![before, undefined].includes(start())
      ? resolve(performance.now() - released) : setTimeout(check, 5);
    check();
  }, {once: true, capture: true}));
}"""


@contextmanager
def browser() -> Iterator[Page]:
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def server() -> Iterator[tuple[str, psutil.Process]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*IRM_LAB, "app", f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not _is_open(port):
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.terminate()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def open_page(page: Page, url: str) -> None:
    page.goto(url, wait_until="commit")
    wait_until_drawn(page)


def wait_until_drawn(page: Page) -> None:
    wait_for(page, f"{_IDLE} h1")


def wait_for(page: Page, selector: str) -> None:
    """A locator backs off to looking twice a second, which is too coarse for timing."""
    page.wait_for_function("s => !!document.querySelector(s)", arg=selector, polling=20)


def press_train(page: Page) -> None:
    page.get_by_role("button", name=re.compile(r"Train$")).click()


def first_page() -> Iterator[Figure]:
    drawn, charted, listening = [], [], []
    for _ in range(5):
        with empty_cache(), browser() as page:
            started = time.perf_counter()
            with server() as (url, _):
                listening.append(time.perf_counter() - started)
                open_page(page, url)
                drawn.append(time.perf_counter() - started)
                wait_for(page, CHART)
                charted.append(time.perf_counter() - started)
    yield Figure("From the command to a listening server", median(listening), "s")
    yield Figure(
        "From the command to the first page, in a new browser", median(drawn), "s", at_most=3
    )
    yield Figure("From the command to that page's chart", median(charted), "s")


def redraw() -> Iterator[Figure]:
    with empty_cache(), browser() as page, server() as (url, _):
        page.goto(f"{url}/train?method=irmv1&epochs=2000")
        press_train(page)
        page.get_by_text("warm-up").last.wait_for()
        for name in ("train", "invariance"):
            if name == "invariance":
                page.goto(f"{url}/invariance")
            wait_until_drawn(page)
            wait_for(page, CHART)
            times = [_move_range(page, 1 if move % 2 == 0 else -1) for move in range(REDRAWS)]
            page.get_by_role("button", name="Cancel").first.wait_for()  # it was training throughout
            label = f"Moving the β range on /{name} while training"
            yield Figure(f"{label}: median", median(times), "ms")
            yield Figure(f"{label}: 95th percentile", quantiles(times, n=20)[-1], "ms", at_most=300)


def _move_range(page: Page, direction: int) -> float:
    page.wait_for_timeout(300)
    thumb = page.get_by_test_id("stSliderThumbValue").first.locator("..")
    thumb.hover()
    box = thumb.bounding_box()
    assert box is not None
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 60 * direction, box["y"] + box["height"] / 2)
    page.evaluate(_TIME_REDRAW)
    page.mouse.up()
    return float(page.evaluate("window.redraw"))


def large_store() -> Iterator[Figure]:
    with empty_cache():
        fill_store()
        with browser() as page, server() as (url, _):
            page.goto(url)
            wait_until_drawn(page)
            # Train is last, because it starts importing torch in the background.
            for target in sorted(PAGES, key=lambda entry: entry.name == "train"):
                path = "" if target is PAGES[0] else target.name
                first, *later = (
                    seconds(partial(open_page, page, f"{url}/{path}")) for _ in range(4)
                )
                yield Figure(f"Loading /{path} with 5,000 runs: first time", first, "s")
                yield Figure(f"Loading /{path} with 5,000 runs", median(later), "s", at_most=1)


def server_memory() -> Iterator[Figure]:
    sizes = []
    with empty_cache(), browser() as page, server() as (url, process):
        store = Store()
        for first, last in [(0, 19), (20, 69), (70, 119)]:
            open_page(page, f"{url}/train?method=irmv1&steps=10&seeds={first}-{last}")
            press_train(page)
            while len(store.runs()) <= last:
                page.wait_for_timeout(500)
            page.wait_for_timeout(2000)
            sizes.append(process.memory_info().rss / 1e6)
    for jobs, size in zip((20, 70, 120), sizes, strict=True):
        yield Figure(f"The server's memory after {jobs} jobs", size, "MB")
    yield Figure("Its growth over 100 jobs", 100 * (sizes[-1] / sizes[0] - 1), "%", at_most=5)
