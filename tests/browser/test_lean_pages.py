"""Each page opens with its answer, and says little else until asked."""

import pytest

from irm_core.ui.shell import PAGES
from irm_core.ui.views.lessons import LESSONS
from tests.browser.conftest import headline, settle

LAPTOP = {"width": 1280, "height": 800}
WITHOUT_A_RESULT = ("runs", "datasets")
WORDS = """() => {
  const count = (element) => element.innerText.split(/\\s+/).filter(Boolean).length;
  const charts = [...document.querySelectorAll(".js-plotly-plot")];
  return count(document.body) - charts.map(count).reduce((a, b) => a + b, 0);
}"""


def check(page, most_words, has_result=True):
    if has_result:
        chart = page.locator(".js-plotly-plot, canvas").first
        chart.wait_for()
        top = headline(page).bounding_box()
        assert top["y"] + top["height"] <= chart.bounding_box()["y"] < LAPTOP["height"] - 150
    assert page.evaluate(WORDS) <= most_words
    assert "Not certain" not in page.locator("body").text_content()


@pytest.mark.parametrize("name", [page.name for page in PAGES if page.name != "lessons"])
def test_a_page_opens_with_its_headline_and_its_chart_in_few_words(name, server, visit):
    page = visit(server.url("" if name == "home" else name), LAPTOP)
    check(page, 150 if name == "home" else 300, name not in WITHOUT_A_RESULT)


def test_so_does_every_lesson(server, visit):
    page = visit(server.url("lessons"), LAPTOP)
    for lesson in LESSONS.values():
        page.get_by_text(f"· {lesson.tab}").click()
        page.get_by_role("heading", name=lesson.title).wait_for()
        settle(page)
        check(page, 300)
