"""The two lessons on environments and shortcuts, and a stress test from a run's page."""

from playwright.sync_api import expect

from tests.browser.conftest import settle, unfold


def badges(page, text):
    return page.get_by_text(text, exact=True).filter(visible=True)


def assert_chart_buttons_are_whole(page):
    """Nothing may cut off or cover a corner of a button under a chart."""
    buttons = page.locator(".chart-tools button:visible")
    expect(buttons.first).to_be_visible()
    is_whole = """button => {
        button.scrollIntoView({block: "center"})
        const box = button.getBoundingClientRect()
        return [box.left + 1, box.right - 1].every(x => [box.top + 1, box.bottom - 1].every(
            y => button.contains(document.elementFromPoint(x, y))))
    }"""
    assert all(button.evaluate(is_whole) for button in buttons.all())


def test_the_lesson_on_environments_leads_to_its_sweep(server, visit):
    page = visit(server.url("lessons", lesson="environments"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Environments must differ")
    expect(page.locator(".st-key-lesson .scatterlayer .trace")).to_have_count(3)
    expect(badges(page, "Follows the shortcut")).to_have_count(3)
    assert_chart_buttons_are_whole(page)

    page.get_by_text("0.2", exact=True).first.click()
    expect(page.get_by_text("At training β = 0.05, 0.25:")).to_be_visible()
    expect(badges(page, "Follows the shortcut")).to_have_count(0)

    page.get_by_role("link", name="Sweep your own distances").click()
    expect(page.get_by_text("nothing is left to train")).to_be_visible()
    expect(page.locator(".st-key-gap .scatterlayer .trace")).to_have_count(3)
    settle(page)
    assert_chart_buttons_are_whole(page)


def test_the_lesson_on_the_mark_leads_to_a_stress_test(server, visit):
    page = visit(server.url("lessons", lesson="second-shortcut"))
    expect(page.get_by_role("heading", level=1)).to_have_text("The shortcut that you did not vary")
    expect(badges(page, "Follows the mark")).to_be_visible()
    expect(page.get_by_text("so it is using another one")).to_be_visible()
    expect(page.locator(".st-key-lesson .scatterlayer .point")).to_have_count(2)
    assert_chart_buttons_are_whole(page)

    page.get_by_text("Reweight", exact=True).click()
    expect(page.get_by_text("needs someone to have noticed the mark")).to_be_visible()
    expect(badges(page, "Follows the mark")).to_have_count(0)
    page.get_by_text("BLOC-IRM", exact=True).click()
    expect(badges(page, "Follows the mark")).to_be_visible()
    settle(page)

    page.get_by_role("link", name="Replay one run").click()
    page.get_by_role("button", name="Run the stress test").click()
    expect(page.locator(".st-key-stress-test .scatterlayer .trace")).to_have_count(2)
    settle(page)
    unfold(page, "Every shift")
    table = page.locator(".st-key-stress").get_by_role("table")
    expect(table.get_by_role("columnheader", name="ERM %")).to_be_visible()
    picture = table.get_by_role("row", name="Mark removed").get_by_role("img")
    assert picture.evaluate("image => image.naturalWidth") > 0
    assert picture.bounding_box()["height"] > 28
    settle(page)
    assert_chart_buttons_are_whole(page)
