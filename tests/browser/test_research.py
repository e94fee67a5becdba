"""The researcher's path: sweep, compare, upload, export, and tidy up."""

from xml.etree import ElementTree

from PIL import Image
from playwright.sync_api import expect

from tests.browser.conftest import headline, settle, unfold


def downloaded(page, button, folder):
    with page.expect_download() as download:
        button.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def go(page, menu, title):
    page.get_by_text(menu, exact=True).click()
    page.get_by_role("menuitem", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    settle(page)


def test_sweep_compare_upload_export(server, visit, tmp_path):
    sweep = {"methods": "erm,rex", "seeds": "0-1", "steps": "20", "hidden": "8"}
    page = visit(server.url("compare", source="sweep", **sweep))
    button = page.get_by_role("button")
    page.get_by_role("textbox", name="Values of penalty weight").fill("1, 100")
    page.keyboard.press("Enter")
    expect(page.get_by_text("6 runs, 0 done")).to_be_visible()
    button.filter(has_text="Start the sweep").click()
    expect(page.get_by_text("6 runs, 6 done")).to_be_visible()
    settle(page)
    unfold(page, "Is the difference real?")
    expect(page.get_by_role("table").last).to_contain_text("REx · weight 100")
    expect(page.get_by_role("table").last).to_contain_text(" to ")
    expect(page.locator(".st-key-average .scatterlayer .point")).to_have_count(2)
    settle(page)

    svg = downloaded(page, page.locator(".st-key-average").get_by_text("SVG"), tmp_path)
    assert "Penalty weight" in "".join(ElementTree.parse(svg).getroot().itertext())
    png = downloaded(page, page.locator(".st-key-gap").get_by_text("PNG"), tmp_path)
    with Image.open(png) as image:
        assert (image.format, image.width > 900) == ("PNG", True)
    unfold(page, "Export")
    latex = downloaded(page, button.filter(has_text="LaTeX table").first, tmp_path)
    assert r"REx $\cdot$ weight 100 & " in latex.read_text()
    assert "Each run minus ERM" in latex.read_text()
    numbers = downloaded(page, button.filter(has_text="Runs as CSV").first, tmp_path)
    assert all(run.id in numbers.read_text("utf-8-sig") for run in server.store.runs())

    go(page, "Your data", "Audit")
    rows = "1;0,9;1\n1;0,4;0\n0;0,1;0\n0;0,8;1\n" * 40
    (table := tmp_path / "<i>mine & co.csv").write_text(
        f"Label;Prediction;Attribute\n{rows}", "utf-16"
    )
    page.locator("input[type=file]").set_input_files(table)
    expect(headline(page)).to_contain_text("from 95%")
    settle(page)
    unfold(page)
    expect(page.get_by_role("table").first).to_contain_text("90.0 (")
    page.get_by_text("Show beside stored runs").click()
    expect(page.get_by_role("table").first).to_contain_text("REx")
    settle(page)
    unfold(page, "Export")
    report = downloaded(page, button.filter(has_text="HTML report").first, tmp_path)

    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Audit of {table.name}")
    expect(page.locator(".legendtext").first).to_have_text(f"{table.name}, by Attribute")
    heights = page.locator("td").evaluate_all("cells => cells.map(cell => cell.offsetHeight)")
    assert max(heights) < 90  # no more than three lines
