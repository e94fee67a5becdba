"""What only a real browser can show: timers, reloads, links and the address bar."""

import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.browser.conftest import headline, settle, unfold
from tests.browser.held import Held
from tests.records import keep, record

CURSORS_HAVE_MOVED = """() => ["accuracy", "risk", "penalty"].every(
  key => document.querySelector(`.st-key-${key} .js-plotly-plot`)?.layout.shapes[0].x0 > 0
) && /Pause/.test(document.body.innerText)"""


def press(page, label):
    page.get_by_role("button", name=re.compile(rf"(^|\W){label}$")).click()


def follow(page, label):
    page.get_by_role("link", name=label).first.click()


def heading(page):
    return page.get_by_role("heading", level=1)


def chart(page, description):
    return page.get_by_role("figure", name=re.compile(description))


def parameters(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def nudge(page, slider, key, parameter):
    before = page.url
    slider.press(key)
    expect(page).not_to_have_url(before)
    settle(page)
    return parameters(page)[parameter]


def test_a_run_survives_a_reload_and_another_is_cancelled(server, visit):
    page = visit(server.url("train", method="held", steps=20, hidden=8))
    summary = page.get_by_test_id("stCaptionContainer").filter(has_text="bold")
    assert summary.inner_text().startswith(Held.summary)
    assert summary.locator("a, strong, span:not(:empty)").count() == 0

    press(page, "Train")
    expect(chart(page, "Held, step 9")).to_be_visible()
    page.reload()
    expect(page.get_by_text("9 of 20")).to_be_visible()
    server.release(0)
    expect(page.get_by_text("Already trained")).to_be_visible()

    assert nudge(page, page.get_by_role("slider").last, "ArrowLeft", "test_betas") == "0.05:0.9"
    expect(chart(page, r"Held.* at β = 0\.9\.$")).to_be_visible()

    press(page, "Train a new seed")
    expect(chart(page, "20 steps: .* Held, seed 1, step 9")).to_be_visible()
    expect(page.get_by_text("9 of 20")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Cancelling")).to_be_visible()
    server.release(1)
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect(headline(page)).to_contain_text("Held")  # seed 0 is still in view
    settle(page)
    assert [run.config.seed for run in server.store.runs()] == [0]


def test_the_lecturers_path(server, visit):
    page = visit(server.url())
    expect(chart(page, "ERM: .* BLOC-IRM: ")).to_be_visible()
    follow(page, "Lessons")
    page.get_by_text("5 · Break it").click()
    follow(page, "Repair it")
    expect(heading(page)).to_have_text("Train")
    settle(page)
    page.get_by_text("More settings").click()
    page.get_by_role("textbox", name="Steps", exact=True).fill("20")
    # With no Enter in between, as people do it.
    press(page, "Train")
    follow(page, "Replay it")
    expect(page.get_by_text("When only the colour changes")).to_be_visible()
    assert [run.steps for run in server.store.runs()] == [20]

    assert nudge(page, page.get_by_role("slider"), "Home", "step") == "0"
    expect(page.get_by_text(re.compile("at step 0 changes")).first).to_be_visible()
    press(page, "Play")
    expect(page.get_by_text(re.compile("at step [1-9][0-9]? changes")).first).to_be_visible()
    page.wait_for_function(CURSORS_HAVE_MOVED)
    press(page, "Pause")
    expect(page).not_to_have_url(re.compile("step=0"))
    settle(page)
    shown = chart(page, f"at step {parameters(page).get('step', 20)}:").get_attribute("aria-label")
    student = visit(page.url)
    expect(student.get_by_role("figure").first).to_have_attribute("aria-label", shown)

    follow(page, "Train")
    expect(page.get_by_text("Already trained")).to_be_visible()
    assert parameters(page)["steps"] == "20"


def test_an_open_page_picks_up_runs_made_elsewhere_and_back_undoes_a_choice(server, visit):
    page = visit(server.url("invariance"))
    run = keep(server.store, record(method="fishr", hidden=3))
    expect(chart(page, "Fishr")).to_be_visible()

    assert nudge(page, page.get_by_role("slider").first, "ArrowRight", "test_betas") == "0.1:0.95"
    assert parameters(page)["runs"] == run.group_key
    keep(server.store, record(method="fishr", hidden=3, seed=1))
    unfold(page)
    expect(page.get_by_role("row", name="Fishr")).to_contain_text("70.0 ± 0.0")
    page.go_back()
    expect(chart(page, r"Fishr.*: 70% at β = 0\.05")).to_be_visible()
