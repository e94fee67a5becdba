"""A shared server, and one that is killed."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import settle
from tests.browser.test_dashboard import HELD_METHOD, press


@pytest.fixture
def held(tmp_path):
    (tmp_path / "held.py").write_text(HELD_METHOD)
    return "--plugin", "held.py"


def train_page(server, seed):
    return server.url("train", method="held", steps=20, hidden=8, seeds=seed)


def as_visitor(url):
    # Chromium sends any name under localhost to loopback; the server sees a name not its own.
    return url.replace("127.0.0.1", "class.localhost")


def test_a_visitor_sees_their_place_and_can_cancel_only_their_own(held, start_server, visit):
    server = start_server(*held)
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
    server.process.kill()


def test_a_killed_server_offers_its_job_again(held, start_server, visit, tmp_path):
    server = start_server(*held)
    page = visit(train_page(server, 0))
    press(page, "Train")
    expect(page.get_by_text("9 of 20")).to_be_visible()
    server.process.kill()
    page.close()

    (tmp_path / "go-0").touch()
    server = start_server(*held)
    page = visit(train_page(server, 0))
    expect(page.get_by_text("stopped with 1 run in its queue")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_text("Already trained")).to_be_visible()
    settle(page)
    assert [run.steps for run in server.store.runs()] == [20]
