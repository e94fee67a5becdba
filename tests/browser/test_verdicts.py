"""What the pages say about results: names, ties, units, ranges and verdicts."""

import csv
import re

from playwright.sync_api import expect

from irm_core import train
from irm_core.experiments.shipped import BATCH_SIZES
from tests.browser.conftest import headline, settle, unfold
from tests.browser.test_research import downloaded
from tests.datasets import made_up
from tests.records import keep, record

PHONE = {"width": 390, "height": 844}


def test_a_comparison_says_whose_figures_they_are_and_over_what(server, visit, tmp_path):
    seeds = [keep(server.store, record(0.8, 0.7, seed=seed, epochs=1)) for seed in (0, 1)]
    server.store.rename([seeds[0].id], "lucky")
    other = keep(server.store, record(epochs=2))
    runs = f"{seeds[0].group_key},{other.group_key}"
    page = visit(server.url("compare", runs=runs, test_betas="0.1:0.2"), viewport=PHONE)
    unfold(page)
    table = page.get_by_role("table").first
    expect(table.get_by_role("row").nth(1)).to_contain_text("BLOC-IRM · 1 epoch")
    assert "lucky" not in table.inner_text() and "1 epochs" not in table.inner_text()
    badge = table.get_by_text("Leans on the shortcut").bounding_box()
    assert 0 < badge["x"] < badge["x"] + badge["width"] < PHONE["width"]

    button = page.get_by_role("button")
    unfold(page, "Export")
    latex = downloaded(page, button.filter(has_text="LaTeX table").first, tmp_path)
    assert "1 epoch &" in latex.read_text("utf-8") and "lucky" not in latex.read_text("utf-8")
    numbers = downloaded(page, button.filter(has_text="Runs as CSV").first, tmp_path)
    rows = csv.DictReader(numbers.read_text("utf-8-sig").splitlines())
    assert [row["test_betas"] for row in rows] == ["0.1 0.15 0.2"] * 3


def test_runs_on_two_folders_are_told_apart_and_show_their_groups(server, visit, tmp_path):
    runs = [
        train(made_up.config(root=made_up.tree(tmp_path / name / "images", count=count)))
        for name, count in (("north", 5), ("south", 6))
    ]
    page = visit(server.url("runs"))
    for name in ("north", "south"):
        expect(page.locator("canvas td", has_text=f"({name}/images)")).to_be_attached()
    page = visit(server.url("run", id=runs[0].id))
    expect(headline(page)).to_contain_text(re.compile("on the held-out|learned nothing"))
    unfold(page)
    expect(page.get_by_role("table").first.get_by_role("row").nth(1)).to_contain_text("Held-out")
    expect(page.locator(".st-key-cells .heatmap-label")).to_have_count(6)


def test_batch_size_opens_full_and_names_no_winner_among_ties(server, visit):
    for size, accuracy in ((8, 0.5001), (16, 0.5)):
        keep(server.store, record(accuracy, accuracy, method="erm", batch_size=size))
    page = visit(server.url("batch_size"))
    lines = page.locator(".st-key-average .scatterlayer .trace")
    expect(lines.first).to_be_attached()
    for line in lines.all():
        expect(line.locator(".point")).to_have_count(len(BATCH_SIZES))
    unfold(page)
    rows = page.get_by_role("table").get_by_text("3\u00a0shipped")
    expect(rows).to_have_count(lines.count() * len(BATCH_SIZES))

    page.goto(server.url("batch_size", methods="erm", batch_sizes="8,16", seeds="0"))
    expect(headline(page)).to_contain_text("batch size barely matters")


def test_the_first_lesson_has_answers_without_label_noise(server, visit):
    page = visit(server.url("lessons", flipped="false"))
    page.get_by_role("link", name="See what ERM answers").click()
    expect(page.get_by_text("When only the colour changes, ERM")).to_be_visible()
    settle(page)
