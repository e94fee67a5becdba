"""Scanning an upload, picking a column, and coming back to it from another page."""

import numpy as np
from playwright.sync_api import expect

from tests.auditing.made_up import with_accuracy
from tests.browser.conftest import headline, settle, unfold
from tests.browser.test_research import go


def test_scan_pick_and_return(server, visit, tmp_path):
    random = np.random.default_rng(0)
    age, camera = random.integers(18, 90, 1_000), random.choice(["old", "new", "phone"], 1_000)
    frame = with_accuracy(random, np.where(age < 65, 0.9, 0.6), camera=camera, age=age)
    frame.to_parquet(table := tmp_path / "mine.parquet")

    page = visit(server.url("audit"))
    page.locator("input[type=file]").first.set_input_files(table)
    expect(page.get_by_role("status")).to_contain_text("or try them all (see “Scan all columns”)")
    page.get_by_text("Scan all columns", exact=True).click()
    expect(headline(page)).to_contain_text("across age")
    unfold(page, "Every column that was tried")
    expect(page.get_by_role("table").first.get_by_role("row").nth(1)).to_contain_text("ageyes")
    expect(page.get_by_text("associations, not causes")).to_be_visible()

    page.get_by_role("button", name="camera").click()
    expect(page.locator(".st-key-audit .xtick")).to_have_text(["new", "old", "phone"])
    settle(page)

    go(page, "Explore", "Runs")
    go(page, "Your data", "Audit")
    expect(page.locator(".st-key-audit .xtick")).to_have_text(["new", "old", "phone"])
    expect(page.get_by_text("Using mine.parquet")).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("This is a made-up example")).to_be_visible()
    expect(headline(page)).to_contain_text("relies on the attribute")
