"""Twenty visitors on one server. Their browsers share the machine's cores with it."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from playwright.sync_api import Page

from benchmarks.dashboard import browser, press_train, server, wait_until_drawn
from benchmarks.measuring import Figure, empty_cache, seconds
from irm_core import Store

VISITORS = 20
DIFFERENT_RUNS = 4
# A waiting page goes on polling the server, but painting twenty would take all the cores.
_UNPAINTED = "*{visibility:hidden!important;transition:none!important;animation:none!important}"


def classroom() -> Iterator[Figure]:
    with empty_cache(), browser() as host, server() as (url, process):
        # The host's long run keeps everyone waiting until all have asked.
        host.goto(f"{url}/train?method=irmv1&epochs=5000")
        press_train(host)
        host.get_by_text("warm-up").last.wait_for()
        host.goto("about:blank")
        # Chromium sends this name to loopback, and the server takes it for a visitor's.
        shared = url.replace("127.0.0.1", "class.localhost")
        pages, opening, asking = [], [], []
        for number in range(VISITORS):
            pages.append(page := _another_browser(host))
            link = f"{shared}/train?method=irmv1&steps=50&seeds={number % DIFFERENT_RUNS}"
            opening.append(seconds(partial(_open, page, link)))
            asking.append(seconds(partial(_ask, page)))
            page.add_style_tag(content=_UNPAINTED)
        placed = sum(
            page.get_by_text(f"Number {2 + number % DIFFERENT_RUNS} in the queue").count()
            for number, page in enumerate(pages)
        )
        size = process.memory_info().rss / 1e6
        host.goto(f"{url}/train")
        host.get_by_role("button", name="Cancel").first.click()
        for page in pages:
            page.get_by_text("Already trained").wait_for(state="attached")
        trained = len(Store().runs())
    yield Figure("Visitors who saw their place in the queue", placed, "", at_least=VISITORS)
    name = f"Runs stored for {VISITORS} requests of {DIFFERENT_RUNS} kinds"
    yield Figure(name, trained, "runs", DIFFERENT_RUNS, DIFFERENT_RUNS)
    for name, times in (("Opening Train", opening), ("From Train to a place in the queue", asking)):
        yield Figure(f"{name}: median", median(times), "s")
        yield Figure(f"{name}: slowest", max(times), "s")
    yield Figure("The server's memory with them all", size, "MB")


def _another_browser(page: Page) -> Page:
    assert page.context.browser is not None
    other = page.context.browser.new_page()
    other.set_default_timeout(300_000)
    return other


def _open(page: Page, link: str) -> None:
    page.goto(link, wait_until="commit")
    wait_until_drawn(page)


def _ask(page: Page) -> None:
    press_train(page)
    page.get_by_text("in the queue").wait_for()
