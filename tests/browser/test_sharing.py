"""A shared server, and one that is killed."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import HELD, VISITORS_HOST, headline, settle
from tests.browser.test_dashboard import chart, press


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


@pytest.mark.slow
def test_workers_end_with_a_killed_server_whose_job_is_offered_again(server, start_server, visit):
    page = visit(train_page(server, "3-4"))
    press(page, "Train")
    expect(page.get_by_text("9 of 20").first).to_be_visible()
    workers = psutil.Process(server.process.pid).children()
    server.stop()
    page.goto("about:blank")
    assert workers
    assert psutil.wait_procs(workers, 10)[1] == [] or all(w.status() == "zombie" for w in workers)

    server = start_server("--plugin", HELD)
    # The deep link is the first request that this server gets. Its form is for another run.
    page = visit(server.url("train"))
    expect(page.get_by_role("link", name="Lessons")).to_be_visible()
    expect(page.get_by_text(re.compile("Held · .*20 steps.* · seeds 3, 4"))).to_be_visible()
    press(page, "Resume")
    expect(chart(page, "Held, seed 3, step 9")).to_be_visible()
    server.release(3, 4)
    expect(page.get_by_text("Already trained")).to_be_visible()
    expect(headline(page)).to_contain_text("Over 2 seeds, Held")
    settle(page)
    assert [run.steps for run in server.store.runs()] == [20, 20]
