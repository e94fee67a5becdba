"""Ticks, sorting, dialogs and undoing on the Runs page."""

from playwright.sync_api import expect

from tests.browser.conftest import settle, unfold
from tests.browser.test_dashboard import press
from tests.records import keep, record

AWKWARD = "z <b>my</b> *model* $1$ :red[x]"
ROW_HEIGHT = 33


def click_table(page, x, row):
    """Row 0 is the header."""
    settle(page)
    expect(first_name(page)).to_be_attached()
    grid = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    grid.click(position={"x": x, "y": ROW_HEIGHT * (row + 0.5)}, delay=50)


def sort_by_name(page, arrow):
    click_table(page, 44, 0)
    expect(page.locator("th", has_text=f"Name {arrow}")).to_be_attached()


def first_name(page):
    return page.get_by_test_id("glide-cell-1-0")


def test_the_ticked_run_is_named_deleted_and_restored(server, visit):
    store = server.store
    runs = {size: keep(store, record(method="irmv1", batch_size=size)) for size in (16, 32, 64)}
    for run, name in zip(runs.values(), "abc", strict=True):
        store.rename([run.id], name)
    page = visit(server.url("runs"))
    dialog = page.get_by_role("dialog")

    sort_by_name(page, "↑")
    expect(first_name(page)).to_have_text("a")
    click_table(page, 16, 1)
    press(page, "Name 1 run")
    expect(dialog).to_contain_text("batch 16")
    dialog.get_by_role("textbox").fill(AWKWARD[:1])

    # A run arrives while the name is being typed, and the page looks twice for news.
    late = keep(store, record(method="rex"))
    page.keyboard.type(AWKWARD[1:], delay=100)
    expect(dialog.get_by_role("textbox")).to_have_value(AWKWARD)
    expect(page.get_by_text("Delete 1 run")).to_be_attached()
    press(page, "Save")
    expect(page.get_by_text("Showing 4 of 4 runs")).to_be_attached()
    expect(dialog).to_have_count(0)
    assert [run.name for run in (*runs.values(), late)] == [AWKWARD, "b", "c", ""]
    expect(page.get_by_role("button", name="Delete").first).to_be_disabled()

    expect(first_name(page)).to_have_text("")  # it is still sorted by name
    click_table(page, 16, 2)
    expect(page.get_by_text("Delete 1 run")).to_be_visible()
    click_table(page, 16, 4)
    press(page, "Delete 2 runs")
    expect(dialog.get_by_role("listitem")).to_have_count(2)
    expect(dialog).to_contain_text("b (IRMv1 · adapted · batch 32 · seed 0)")
    expect(dialog).to_contain_text(f"{AWKWARD} (IRMv1 · adapted · batch 16 · seed 0)")
    press(page, "Keep")
    expect(dialog).to_have_count(0)
    assert len(store.runs()) == 4

    press(page, "Delete 2 runs")
    press(page, "Yes, delete 2 runs")
    expect(page.get_by_text("Showing 2 of 2 runs")).to_be_visible()
    assert set(store.runs()) == {runs[64], late}
    expect(first_name(page)).to_have_text("")
    press(page, "Undo")
    expect(page.get_by_text("Showing 4 of 4 runs")).to_be_visible()
    assert runs[16].name == AWKWARD

    sort_by_name(page, "↓")
    expect(first_name(page)).to_have_text(AWKWARD)
    click_table(page, 16, 1)
    page.get_by_role("link", name="Compare").last.click()
    expect(page.locator(".legendtext").first).to_have_text(f"{AWKWARD} (IRMv1)")
    unfold(page)
    expect(page.get_by_role("table").first).to_contain_text(AWKWARD)
