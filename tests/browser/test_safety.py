"""Charts that keep their state, a queue that survives trouble, and pages that stay at home."""

import re

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.conftest import headline
from tests.browser.test_dashboard import chart, follow, heading, nudge, press
from tests.pages import charts, open_page


def vertical_range(figure):
    return figure.evaluate("plot => plot.layout.yaxis.range")


def type_into(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_chart_keeps_its_element_its_zoom_and_its_hidden_lines(server, visit):
    page = visit(server.url("invariance"))
    figure = chart(page, "Accuracy against test β")
    expect(figure).to_be_visible()
    element = figure.element_handle()
    assert vertical_range(figure) == [0, 102]

    figure.locator(".legend .traces", has_text="ERM").locator(".legendtoggle").click()
    lines = figure.locator(".scatterlayer .trace:has(.point)")
    expect(lines).to_have_count(2)
    press(page, "Zoom in")
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    low, high = vertical_range(figure)
    assert 50 < low < high < 80

    box = figure.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 140, steps=3)
    page.mouse.up()
    dragged = vertical_range(figure)
    assert low < dragged[0] < dragged[1] < high

    nudge(page, page.get_by_role("slider").first, "ArrowRight", "test_betas")
    expect(chart(page, r"at β = 0\.1,")).to_be_visible()
    assert figure.evaluate("(plot, before) => plot === before", element)
    assert vertical_range(figure) == dragged
    expect(lines).to_have_count(2)
    press(page, "Reset zoom")
    assert vertical_range(figure) == [0, 102]


def test_the_curves_follow_the_range_while_it_is_dragged_and_end_as_the_server_draws_them(
    server, visit
):
    page = visit(server.url("invariance"))
    figure = chart(page, "Accuracy against test β")
    expect(figure).to_be_visible()
    starts_at = "x => document.querySelector('.js-plotly-plot')?.data?.every(t => t.x[0] === x)"
    track = page.get_by_role("group", name="Test β range").bounding_box()
    page.get_by_test_id("stSliderThumbValue").first.locator("..").hover()
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + track["height"] / 2)
    page.wait_for_function(starts_at, arg=0.5)
    assert "test_betas" not in page.url
    dragged = figure.evaluate("plot => plot.data")

    page.mouse.up()
    expect(chart(page, r"at β = 0\.5,")).to_be_visible()
    expected = charts(open_page("invariance", test_betas="0.5:0.95"))[0]["data"]
    for trace, wanted in zip(dragged, expected, strict=True):
        assert [trace.get(part) for part in ("x", "y", "marker")] == [
            wanted.get(part) for part in ("x", "y", "marker")
        ]

    follow(page, "Train")
    expect(heading(page)).to_have_text("Train")
    page.wait_for_function(starts_at, arg=0.05)


def test_the_server_never_counts_on_the_browser_to_keep_a_message(server, visit):
    page, frames = visit(server.url("runs")), []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(server.url("invariance"))
    expect(chart(page, "Accuracy against test β")).to_be_visible()
    assert max(map(len, frames)) > 10_000  # which Streamlit would cache
    assert not any(ForwardMsg.FromString(frame).metadata.cacheable for frame in frames)


@pytest.mark.slow
def test_train_explains_itself_through_a_cancelled_seed_and_a_killed_worker(server, visit):
    choices = {"method": "held", "steps": 20, "hidden": 8, "seeds": "0-2"}
    page = visit(server.url("train", train_betas="0.1,0.4", **choices))
    expect(chart(page, "No run on this task has finished")).to_be_visible()
    expect(page.get_by_role("button", name="Train ERM to compare")).to_be_visible()

    press(page, "Train")
    expect(chart(page, "Held, seed 0, step 9")).to_be_visible()
    # The nested timer goes on after the range has redrawn its part of the page.
    nudge(page, page.get_by_role("slider").first, "ArrowRight", "test_betas")
    page.get_by_role("button", name="Cancel", exact=True).first.click()
    expect(page.get_by_text("Cancelling")).to_be_visible()
    server.release(0)
    cost = r"Cancelled\. 1 run, about 1 s\. 2 more are in the queue\."
    expect(page.get_by_text(re.compile(cost))).to_be_visible()

    expect(chart(page, "Held, seed 1, step 9")).to_be_visible()
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
    expect(page.get_by_text(re.compile("Held, seed 1.* failed. Its worker"))).to_be_visible()
    server.release(1, 2)
    expect(headline(page)).to_contain_text("Held")  # seed 2, by a new worker
    press(page, "Train")
    expect(headline(page)).to_contain_text("Over 3 seeds")
    expect(page.get_by_role("progressbar")).to_have_count(0)

    type_into(page, "Seeds", "0")
    page.get_by_role("combobox", name="Method").fill("IRMv1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("further apart give a stronger penalty")).to_be_visible()


def test_typed_values_are_not_changed_without_a_word(server, visit):
    sweep = {"methods": "erm", "seeds": 0, "vary": "batch_size", "values.batch_size": "16, 64"}
    page = visit(server.url("compare", source="sweep", steps=20, hidden=8, **sweep))
    press(page, "Start the sweep")
    expect(page.get_by_text("2 runs, 2 done")).to_be_visible()
    assert [run.steps for run in server.store.runs()] == [20, 20]
    type_into(page, "Values of batch size", "10,100, 1000")
    expect(page.get_by_role("alert").first).to_contain_text("The commas in '10,100, 1000' could")
