"""From a table on the host's disk to a chart."""

import re

import pandas as pd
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


def test_from_a_table_to_a_recommendation_and_downloaded_answers(server, visit, tmp_path):
    frame(300).to_csv(path := tmp_path / "clinics.csv", index=False)
    frame(3, case=["a", "b", "c"]).iloc[:, ::-1].to_csv(new := tmp_path / "new.csv", index=False)
    page = visit(server.url("compare", source="sites", methods="logistic,majority"))
    page.locator("input[type=file]").set_input_files(path)
    expect(page).to_have_url(re.compile("data=clinics.csv"))
    settle(page)
    choose(page, "Label", "disease")
    choose(page, "Site", "hospital")
    page.get_by_role("button", name="Hold out each site").click()
    expect(page.get_by_text("Holding out each site")).to_be_visible()

    page.reload()
    expect(headline(page)).to_contain_text("Use logistic regression")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("west")
    expect(page.get_by_text("relies most on pressure")).to_be_visible()
    page.locator("input[type=file]").set_input_files(new)
    with page.expect_download() as download:
        page.get_by_role("button", name="Answers for 3 rows").click()
    answers = pd.read_csv(download.value.path())
    assert answers.case.tolist() == ["a", "b", "c"] and answers.probability_yes.between(0, 1).all()
