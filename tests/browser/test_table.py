"""From a table on the host's disk to a chart."""

import re

from playwright.sync_api import expect

from tests.browser.conftest import headline, settle
from tests.tabular.patients import frame


def choose(page, menu, option):
    page.get_by_role("combobox", name=re.compile(rf"{menu}$")).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page).to_have_url(re.compile(f"={option}"))
    settle(page)


def test_an_uploaded_table_is_read_shown_and_trained_on(server, visit, tmp_path):
    frame(300).to_csv(path := tmp_path / "patients.csv", sep=";", decimal=",", index=False)
    page = visit(server.url("train", dataset="table", method="erm", steps=60))
    page.locator("input[type=file]").set_input_files(path)
    expect(page).to_have_url(re.compile("data=patients.csv"))
    settle(page)
    choose(page, "Label", "disease")
    choose(page, "Environment", "hospital")
    expect(page.get_by_text("300 rows of 3 inputs")).to_be_visible()

    page.get_by_role("button", name=re.compile(r"(^|\W)Train$")).click()
    expect(headline(page)).to_contain_text("on the held-out west")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("west")
    (run,) = server.store.runs()
    assert run.config.held_out == "west" and run.held_out_acc > 0.7
