"""The dashboard, as Chromium sees it. The browser shares the machine's cores with the server.

`python -m benchmarks.dashboard CHECKOUT` sets this tree against another.
"""

import compileall
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.bare_browser import new_tab
from benchmarks.listing import fill_store
from benchmarks.measuring import IRM_LAB, Figure, empty_cache, seconds
from irm_core import Store
from irm_core.ui.shell import PAGES

HERE = Path(__file__).resolve().parents[1]
REDRAWS = 60
# For setting two checkouts side by side.
STARTS, SESSIONS, MOVES, VISITORS = 15, 3, 10, 2
MOST_SLOWDOWN = 1.2
_IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'
CHART = ".js-plotly-plot .scatterlayer .trace"

# Promises the milliseconds until a curve starts elsewhere, and until the server's answer is drawn.
# They count from the release of the mouse, or from its move if the curve follows before that.
_TIME_REDRAW = """() => {
  const plot = () => document.querySelector(".js-plotly-plot");
  const start = () => plot()?.data?.at(-1)?.x?.[0];
  const description = () => plot()?.ariaLabel ?? plot()?.layout?.meta;
  let acted;
  for (const name of ["pointermove", "pointerup"]) {
    addEventListener(name, () => (acted = performance.now()), {once: true, capture: true});
  }
  const timeToChange = (read) => new Promise((resolve, reject) => {
    const before = read();
    setTimeout(() => reject(new Error(`The chart still has ${before}`)), 20000);
    const look = () => [before, undefined].includes(read())
      ? setTimeout(look, 5) : resolve(performance.now() - acted);
    look();
  });
  window.redraw = Promise.all([timeToChange(start), timeToChange(description)]);
}"""


@contextmanager
def browser() -> Iterator[Page]:
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def server(checkout: Path = HERE) -> Iterator[tuple[str, psutil.Process]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # Python looks in the working folder first, so it runs that checkout's code.
    flags = [f"--server.port={port}", "--server.headless=true"]
    command = [*IRM_LAB, "app", *flags]
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL) as process:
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


def cpu_seconds(process: psutil.Process) -> float:
    """With its workers."""
    return sum(sum(one.cpu_times()[:2]) for one in (process, *process.children(recursive=True)))


def _start(checkout: Path = HERE) -> tuple[float, float, float]:
    """Seconds until the server listens, the page is drawn, and its chart is."""
    with empty_cache(), new_tab() as tab:
        started = time.perf_counter()
        with server(checkout) as (url, _):
            listening = time.perf_counter() - started
            tab.open(url)
            tab.wait_for(f"{_IDLE} h1")
            drawn = time.perf_counter() - started
            tab.wait_for(CHART)
            return listening, drawn, time.perf_counter() - started


def first_page() -> Iterator[Figure]:
    listening, drawn, charted = zip(*(_start() for _ in range(5)), strict=True)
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
            times = [_move_range(page, (-1) ** move)[0] for move in range(REDRAWS)]
            page.get_by_role("button", name="Cancel").first.wait_for()  # it was training throughout
            label = f"Moving the β range on /{name} while training"
            yield Figure(f"{label}: median", median(times), "ms")
            yield Figure(f"{label}: 95th percentile", quantiles(times, n=20)[-1], "ms", at_most=300)


def _move_range(page: Page, direction: int) -> tuple[float, float]:
    page.wait_for_timeout(300)
    thumb = page.get_by_test_id("stSliderThumbValue").first.locator("..")
    thumb.hover()
    box = thumb.bounding_box()
    assert box is not None
    page.mouse.down()
    page.evaluate(_TIME_REDRAW)
    page.mouse.move(box["x"] + box["width"] / 2 + 60 * direction, box["y"] + box["height"] / 2)
    page.wait_for_timeout(200)  # a hand rests before it lets go
    page.mouse.up()
    curve, answer = page.evaluate("window.redraw")
    return curve, answer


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
            sizes.append(sum(p.memory_info().rss for p in (process, *process.children())) / 1e6)
    for jobs, size in zip((20, 70, 120), sizes, strict=True):
        yield Figure(f"The server's and its workers' memory after {jobs} jobs", size, "MB")
    yield Figure("Its growth over 100 jobs", 100 * (sizes[-1] / sizes[0] - 1), "%", at_most=5)


def against(other: Path) -> Iterator[Figure]:
    """Each measure on the other checkout and on this one, and their ratio.

    The two take turns, because a machine's speed drifts.
    """
    checkouts = (other, HERE)
    for checkout in checkouts:
        compileall.compile_dir(checkout / "irm_core", quiet=1)  # as installing it would
    starts = [[_start(checkout)[-1] for checkout in checkouts] for _ in range(STARTS)]
    theirs, ours = (median(times) for times in zip(*starts, strict=True))
    yield from _ratio("From the command to the first chart", theirs, ours, "s")
    rounds = [[_session(checkout) for checkout in checkouts] for _ in range(SESSIONS)]
    for measure in rounds[0][0]:
        name, unit = measure
        theirs, ours = (
            median(value for session in sessions for value in session[measure])
            for sessions in zip(*rounds, strict=True)
        )
        yield from _ratio(name, theirs, ours, unit)


def _ratio(name: str, theirs: float, ours: float, unit: str) -> Iterator[Figure]:
    yield Figure(f"{name}: there", theirs, unit)
    yield Figure(f"{name}: here", ours, unit)
    yield Figure(f"{name}: ratio", ours / theirs, "times", at_most=MOST_SLOWDOWN)


def _session(checkout: Path) -> dict[tuple[str, str], list[float]]:
    """By each measure's name and unit."""
    found: dict[tuple[str, str], list[float]] = {}
    with empty_cache(), browser() as page, server(checkout) as (url, process):
        long_run = f"{url}/train?method=irmv1&epochs=10000"

        def moves(situation: str) -> None:
            for name, link in (("train", long_run), ("invariance", f"{url}/invariance")):
                open_page(page, link)
                wait_for(page, CHART)
                times = [_move_range(page, (-1) ** move) for move in range(MOVES)]
                label = f"β range on /{name}, {situation}"
                found[f"{label}: the curve", "ms"] = [curve for curve, _ in times]
                found[f"{label}: the server's answer", "ms"] = [last for _, last in times]

        # The first visitor also pays for the imports, torch among them.
        found["Server CPU for the first visitor on Train", "s"] = [_visit(page, url, process)]
        visits = [_visit(page, url, process) for _ in range(VISITORS)]
        found["Server CPU for each further visitor on Train", "s"] = visits
        moves("idle")
        open_page(page, long_run)
        wait_for(page, CHART)
        press_train(page)
        page.get_by_text("warm-up").last.wait_for()
        moves("training")
        page.get_by_role("button", name="Cancel").first.wait_for()  # it was training throughout
    return found


def _visit(page: Page, url: str, process: psutil.Process) -> float:
    """The CPU seconds that the server spends on a new browser, until it is quiet again."""
    assert page.context.browser is not None
    before = cpu_seconds(process)
    with page.context.browser.new_page() as visitor:
        visitor.set_default_timeout(120_000)
        open_page(visitor, f"{url}/train")
        wait_for(visitor, CHART)
    while True:
        spent = cpu_seconds(process) - before
        time.sleep(0.3)
        is_importing = any(child.status() == psutil.STATUS_RUNNING for child in process.children())
        if cpu_seconds(process) - before < spent + 0.015 and not is_importing:
            return spent


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "app.py").is_file():
        sys.exit("Give the folder of another checkout: python -m benchmarks.dashboard CHECKOUT")
    missed = 0
    for figure in against(Path(sys.argv[1]).resolve()):
        print(figure, flush=True)
        missed += figure.misses_target
    sys.exit(1 if missed else 0)
