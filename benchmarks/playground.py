"""The Playground: how soon a slider's runs are finished, and how good IRMv1 is there."""

from collections.abc import Iterator
from statistics import fmean, median

from playwright.sync_api import Page

from benchmarks.dashboard import browser, open_page, server
from benchmarks.measuring import Figure, empty_cache
from irm_core import RunConfig, Store, train

MOVES = 5
# Tuning used seeds from 9000 up.
SEEDS = range(5)

# Resolves to the seconds from the next release of the mouse until the page shows both runs as
# finished, and until its picture has come to rest.
_TIME_MOVE = """stage => {
  const until = (holds) => new Promise((resolve) => {
    const check = () => holds() ? resolve(performance.now()) : setTimeout(check, 10);
    check();
  });
  const setting = () => stage.querySelectorAll(".heading")[1].textContent;
  const before = setting();
  window.moved = new Promise((resolve) => addEventListener("pointerup", async () => {
    const released = performance.now();
    const finished = await until(() => setting() !== before && stage.ariaBusy === "false");
    const rested = await until(() => stage.querySelector("button").textContent === "Replay");
    resolve([finished, rested].map((time) => (time - released) / 1000));
  }, {once: true, capture: true}));
}"""


def playground() -> Iterator[Figure]:
    with empty_cache():
        runs = [train(RunConfig(dataset="two-cues", method="irmv1", seed=seed)) for seed in SEEDS]
        average, gap = fmean(run.avg_acc for run in runs), fmean(run.acc_gap for run in runs)
        yield Figure("IRMv1 on two-cues, five seeds: average", 100 * average, "%", at_least=72)
        yield Figure("IRMv1 on two-cues, five seeds: gap", 100 * gap, "points", at_most=5)
        # With all cores, and without the time to load its data or to store it.
        erm = median(train(RunConfig(method="erm", seed=seed)).train_seconds for seed in range(3))
        yield Figure("A quick run of ERM on Colored-MNIST", erm, "s")

    with empty_cache(), browser() as page, server() as (url, _):
        open_page(page, f"{url}/playground")
        # The first move may have to wait until the worker has imported torch.
        first, *later = (_move_beta(page) for _ in range(1 + MOVES))
        trained = sum(run.status == "finished" for run in Store().runs())
    assert trained == 2 * (1 + MOVES), f"The moves trained {trained} runs."
    finished, rested = map(median, zip(*later, strict=True))
    yield Figure("From a slider to both finished runs", finished, "s", at_most=round(erm, 2))
    yield Figure("From a slider to the picture at rest", rested, "s")
    yield Figure("From a slider to both runs, at once on a new server", first[0], "s")


def _move_beta(page: Page) -> list[float]:
    """A training β changes the data, so ERM must be trained again too."""
    page.wait_for_timeout(500)
    thumb = page.get_by_test_id("stSliderThumbValue").nth(1).locator("..")
    thumb.hover()
    box = thumb.bounding_box()
    assert box is not None
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 12, box["y"] + box["height"] / 2)
    page.locator(".stage").evaluate(_TIME_MOVE)
    page.mouse.up()
    return list(page.evaluate("window.moved"))
