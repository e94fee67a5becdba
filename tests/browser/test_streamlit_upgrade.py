"""A Streamlit that has renamed each private part that the dashboard uses."""

import os
import re
import shutil
from pathlib import Path

import streamlit
from playwright.sync_api import expect

from irm_core.ui.server import SLOW_CHECKS
from tests.browser.test_dashboard import chart, nudge

PRIVATE_NAMES = [
    *(owner.partition(":")[0].rpartition(".")[2] for owner in SLOW_CHECKS),
    *SLOW_CHECKS.values(),
    *("aria-valuetext", "stCaptionContainer"),
]


def copy_streamlit_renamed(folder):
    original = Path(streamlit.__file__).parent
    private = re.compile(rf"\b({'|'.join(PRIVATE_NAMES)})\b")

    def renamed(text):
        return private.sub(r"\1_new", text).replace("static/js", "static/scripts")

    for file in (file for file in original.rglob("*") if file.is_file()):
        copy = folder / "streamlit" / renamed(file.relative_to(original).as_posix())
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy)
        if file.suffix in (".py", ".js", ".html"):
            text = file.read_text("utf-8")
            if any(name in text for name in (*PRIVATE_NAMES, "static/js")):
                copy.write_text(renamed(text), "utf-8")


def test_charts_are_drawn_without_the_private_parts_and_a_late_plotly_holds_up_nothing_else(
    start_server, visit, tmp_path, monkeypatch
):
    upgrade = tmp_path / "site-packages"  # anywhere else, Streamlit runs in its development mode
    copy_streamlit_renamed(upgrade)
    monkeypatch.setenv("PYTHONPATH", str(upgrade), prepend=os.pathsep)
    server = start_server("--server.baseUrlPath=class")
    page, held = visit(server.url("class/runs")), []
    assert page.locator("script[src*='static/scripts/']").count() == 1

    page.route("**/class/plotly-*", lambda route: held.append(route))
    page.goto(server.url("class/invariance"))
    expect(page.get_by_test_id("stMetric").first).to_be_visible()
    waiting = "plot => getComputedStyle(plot, '::before').content"
    assert page.get_by_role("figure").first.evaluate(waiting) == '"Loading the chart…"'
    (plotly,) = held
    plotly.continue_()
    expect(chart(page, r"at β = 0\.05,")).to_be_visible()

    assert page.locator("[aria-valuetext]").count() == 0
    nudge(page, page.get_by_role("slider").first, "ArrowRight", "test_betas")
    figure = chart(page, r"at β = 0\.1,")
    assert figure.evaluate("plot => plot.data.at(-1).x[0]") == 0.1
