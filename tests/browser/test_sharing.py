"""A shared server, and one that is killed."""

from playwright.sync_api import expect

from tests.browser.conftest import HELD, VISITORS_HOST, settle
from tests.browser.test_dashboard import press


def train_page(server, seed):
    return server.url("train", method="held", steps=20, hidden=8, seeds=seed)


def as_visitor(url):
    return url.replace("127.0.0.1", VISITORS_HOST)


def test_a_visitor_sees_their_place_and_can_cancel_only_their_own(server, visit):
    press(visit(train_page(server, 0)), "Train")
    student = visit(as_visitor(train_page(server, 1)))
    expect(student.get_by_text("9 of 20")).to_be_visible()
    press(student, "Train")
    expect(student.get_by_text("Number 2 in the queue")).to_be_visible()

    student.reload()
    expect(student.get_by_text("Number 2 in the queue")).to_be_visible()
    cancel = student.get_by_role("button", name="Cancel")
    expect(cancel.first).to_be_disabled()
    cancel.last.click()
    expect(student.get_by_text("Cancelled.")).to_be_visible()
    expect(student.get_by_text("9 of 20")).to_be_visible()
    server.release(0)
    expect(student.get_by_text("9 of 20")).to_be_hidden()


def test_a_killed_server_offers_its_job_again(server, start_server, visit):
    page = visit(train_page(server, 0))
    press(page, "Train")
    expect(page.get_by_text("9 of 20")).to_be_visible()
    server.process.kill()
    page.close()

    server.release(0)
    server = start_server("--plugin", HELD)
    # The deep link is the first request that this server gets.
    page = visit(train_page(server, 0))
    expect(page.get_by_role("link", name="Lessons")).to_be_visible()
    expect(page.get_by_text("stopped with 1 run in its queue")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_text("Already trained")).to_be_visible()
    settle(page)
    assert [run.steps for run in server.store.runs()] == [20]
