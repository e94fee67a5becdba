"""Each page opens with its answer, and says little else until asked."""

import re

from playwright.sync_api import expect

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
        expect(page.locator('[data-stale="true"]')).to_have_count(0)
        chart.wait_for()
        top = headline(page).bounding_box()
        assert top["y"] + top["height"] <= chart.bounding_box()["y"] < LAPTOP["height"] - 150
    assert page.evaluate(WORDS) <= most_words
    assert "Not certain" not in page.locator("body").text_content()


def test_every_page_opens_with_its_answer_in_few_words_and_asks_no_other_host(server, visit):
    page = visit(server.url(), LAPTOP)
    check(page, 150)
    for entry in PAGES[1:]:
        if not entry.listed:
            page.goto(server.url(entry.name))
        elif entry.menu:
            page.get_by_text(entry.menu, exact=True).first.click()
            page.get_by_role("menuitem", name=entry.title).click()
        else:
            page.get_by_role("link", name=re.compile(rf"{entry.title}$")).first.click()
        expect(page).to_have_title(f"{entry.title} · IRM Lab")
        settle(page)
        check(page, 300, entry.name not in WITHOUT_A_RESULT)
    assert visit.outside == []
    # A request to another host would be stopped and seen. This one is a name for our server.
    probe = server.url("_stcore/health").replace("127.0.0.1", "outside.localhost")
    script = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'stopped')"
    assert page.evaluate(script, probe) == "stopped"
    assert visit.outside.pop() == probe


def test_every_lesson_opens_with_its_answer_in_few_words(server, visit):
    page = visit(server.url("lessons"), LAPTOP)
    for lesson in LESSONS.values():
        page.get_by_text(f"· {lesson.tab}").click()
        page.get_by_role("heading", name=lesson.title).wait_for()
        settle(page)
        check(page, 300)
