"""The Playground's picture, which only a browser draws."""

import re

from playwright.sync_api import expect

from tests.browser.conftest import settle

# The answer that a plane's shading gives in its top left corner, where the two cues disagree.
TOP_LEFT = """canvas => {
  const [red, , blue] = canvas.getContext("2d").getImageData(1, 1, 1, 1).data;
  return blue > red ? "circle" : "triangle";
}"""


def plane(page, model):
    return page.get_by_role("img", name=re.compile(rf"^{model}: \d+% right. Test"))


def test_the_boundary_swings_in_a_replay_and_moves_while_a_slider_s_runs_train(server, visit):
    page = visit(server.url())
    page.get_by_role("link", name="Watch it learn").click()
    counter, scrubber = page.locator(".counter"), page.get_by_role("slider", name="Step")
    expect(counter).to_have_text("Step 200 of 200")
    assert plane(page, "ERM").evaluate(TOP_LEFT) == "circle"
    assert plane(page, "IRMv1").evaluate(TOP_LEFT) == "triangle"
    expect(page.locator(".across").first).to_be_in_viewport()

    scrubber.fill("52")
    expect(page).to_have_url(server.url("playground", step=50))
    page.reload()
    expect(counter).to_have_text("Step 50 of 200")
    assert plane(page, "IRMv1").evaluate(TOP_LEFT) == "circle"
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page).to_have_url(re.compile(r"/playground\??$"))
    assert plane(page, "IRMv1").evaluate(TOP_LEFT) == "triangle"
    assert server.store.runs() == []

    # The slider moves first, since a held run could not be withdrawn.
    page.get_by_role("slider", name="Training β₂").press("ArrowRight")
    expect(page.get_by_text("Training, β = 0.25")).to_be_visible()
    page.get_by_role("combobox", name="Method").fill("Held")
    page.get_by_role("option", name="Held").click()
    expect(plane(page, "Held")).to_be_visible()
    expect(counter).not_to_have_text("Step 200 of 200")
    expect(page.locator(".stage")).to_have_attribute("aria-busy", "true")
    server.release(0)
    expect(page.locator(".stage")).to_have_attribute("aria-busy", "false")
    expect(counter).to_have_text("Step 200 of 200")
    settle(page)
    runs = [run for run in server.store.runs() if run.config.method in ("erm", "held")]
    assert [run.config.train_betas for run in runs] == [(0.1, 0.25)] * 2
    for run in runs:
        expect(page.get_by_text(f"average {run.avg_acc:.1%}, gap")).to_be_visible()

    page.set_viewport_size({"width": 390, "height": 800})
    box = plane(page, "Held").bounding_box()
    assert box["width"] > 80 and box["x"] + box["width"] <= 390
