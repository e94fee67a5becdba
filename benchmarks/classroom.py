"""Twenty visitors on one server. Their browsers share the machine's cores with it."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import median

import psutil
from playwright.sync_api import Page

from benchmarks.dashboard import CHART, browser, open_page, press_train, server, wait_for
from benchmarks.measuring import Figure, empty_cache, seconds
from irm_core import Store

VISITORS = 20
DIFFERENT_RUNS = 4
IDLE_SECONDS = 20
# A waiting page goes on polling the server, but painting twenty would take all the cores.
_UNPAINTED = "#root{display:none!important}"


def classroom() -> Iterator[Figure]:
    with empty_cache(), browser() as host, server() as (url, process):
        # The host's long run keeps everyone waiting until all have asked.
        long_run = f"{url}/train?method=irmv1&epochs=10000"
        host.goto(long_run)
        press_train(host)
        _wait_for_text(host, "warm-up")
        host.goto("about:blank")
        # Chromium sends this name to loopback, and the server takes it for a visitor's.
        shared = url.replace("127.0.0.1", "class.localhost")
        pages, opening, asking, placed = [], [], [], 0
        for number in range(VISITORS):
            pages.append(page := _another_browser(host))
            link = f"{shared}/train?method=irmv1&seeds={number % DIFFERENT_RUNS}"
            opening.append(seconds(partial(_open, page, link)))
            asking.append(seconds(partial(_ask, page)))
            placed += f"Number {2 + number % DIFFERENT_RUNS} in" in str(page.text_content("#root"))
            page.add_style_tag(content=_UNPAINTED)
        yield Figure("Visitors who saw their place in the queue", placed, "", at_least=VISITORS)
        for name, times in (
            ("Opening Train, with its chart", opening),
            ("From Train to that place", asking),
        ):
            yield Figure(f"{name}: first", times[0], "s")
            yield Figure(f"{name}: median", median(times), "s")
            yield Figure(f"{name}: slowest", max(times), "s")

        host.goto(long_run)
        host.get_by_role("button", name="Cancel").first.click()
        cancelled = time.perf_counter()
        _wait_for_text(host, "Cancelled.")  # leaving at once could lose the click
        host.goto("about:blank")
        for page in pages:
            _wait_for_text(page, "Already trained")
        yield Figure("From their turn to everyone's result", time.perf_counter() - cancelled, "s")
        name = f"Runs stored for {VISITORS} requests of {DIFFERENT_RUNS} kinds"
        yield Figure(name, len(Store().runs()), "runs", DIFFERENT_RUNS, DIFFERENT_RUNS)
        yield Figure("The server's memory with them all", process.memory_info().rss / 1e6, "MB")
        yield Figure("Its share of a core while they read", _load(process, host), "%")


def _another_browser(page: Page) -> Page:
    assert page.context.browser is not None
    other = page.context.browser.new_page()
    other.set_default_timeout(300_000)
    return other


def _open(page: Page, link: str) -> None:
    """Until its chart is there, a browser is too busy to take a click."""
    open_page(page, link)
    wait_for(page, CHART)


def _ask(page: Page) -> None:
    press_train(page)
    _wait_for_text(page, "in the queue")


def _wait_for_text(page: Page, text: str) -> None:
    """Also in a page that is not painted."""
    script = "text => document.getElementById('root').textContent.includes(text)"
    page.wait_for_function(script, arg=text, polling=100)


def _load(process: psutil.Process, page: Page) -> float:
    process.cpu_percent()
    page.wait_for_timeout(1000 * IDLE_SECONDS)
    return process.cpu_percent()
