import pytest

from irm_core import Store, train
from irm_core.execution.jobs import HOST, Job, JobRequest
from irm_core.ui import access, live, state
from tests.datasets import made_up
from tests.pages import TINY, charts, open_page, press, words
from tests.records import keep, record
from tests.tabular import patients


@pytest.fixture
def visitor(monkeypatch):
    monkeypatch.setattr(access, "is_local", lambda address, headers: False)


@pytest.fixture
def read_only(monkeypatch):
    monkeypatch.setenv("IRM_LAB_READ_ONLY", "1")


@pytest.mark.parametrize(
    ("address", "headers", "expected"),
    [
        (None, {"Host": "127.0.0.1:8501"}, True),
        (None, {"Host": "[::1]:8501"}, True),
        (None, {"Host": "localhost"}, True),
        ("192.0.2.7", {"Host": "localhost:8501"}, False),
        (None, {"Host": "lab.example"}, False),
        (None, {"Host": "localhost", "X-Forwarded-For": "192.0.2.7"}, False),
        (None, {"Host": "["}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "http://localhost:8501"}, True),
        (None, {"Host": "127.0.0.1:8501", "Origin": "https://lab.example"}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "null"}, False),
    ],
)
def test_the_host_is_a_direct_connection_from_this_machine(address, headers, expected):
    assert access.is_local(address, headers) is expected


@pytest.mark.parametrize(
    ("role", "reason"), [("visitor", access.HOST_ONLY), ("read_only", access.READ_ONLY)]
)
def test_only_the_host_of_a_writable_server_manages_runs_and_data(role, reason, request, store):
    request.getfixturevalue(role)
    keep(store, record())
    buttons = [*open_page("runs").button, *open_page("datasets", dataset="cifar-mnist").button]
    assert {button.label.split()[0] for button in buttons} == {"Name", "Delete", "Download"}
    assert all(button.disabled and button.help == reason for button in buttons)


@pytest.mark.parametrize("name", ["train", "batch_size"])
def test_a_read_only_server_says_why_it_does_not_train(name, read_only):
    page = open_page(name, **TINY)
    assert access.READ_ONLY in words(page)
    starts = [button for button in page.button if button.icon == ":material/play_arrow:"]
    assert starts
    assert all(button.disabled for button in starts)


def test_a_visitors_long_run_is_refused_and_the_page_stays(visitor):
    page = open_page("train", epochs="5000")
    press(page, "Train")
    assert "This server is shared" in words(page)
    assert charts(page)
    assert state.queue().active() == []


def test_waiting_visitors_and_large_audiences_are_redrawn_less_often():
    def running(visitors):
        return [Job(None, 1, frozenset(JobRequest(str(n)) for n in range(visitors)))]

    assert live.refresh_seconds([], HOST) is None
    assert live.refresh_seconds(running(1), HOST) == live.refresh_seconds(running(4), "0") == 0.5
    assert live.refresh_seconds(running(20), "0") == 2.5
    assert live.refresh_seconds(running(1), "another") == 5


@pytest.mark.parametrize("shared", [False, True])
def test_visitors_see_the_hosts_data_and_its_runs_only_if_shared(
    visitor, cache, monkeypatch, shared
):
    monkeypatch.setenv("IRM_LAB_SHARE_DATA", str(int(shared)))
    made_up.tree(cache / "data" / "folder")
    patients.frame().to_csv(table := cache / "data" / "secret.csv", index=False)
    private, public = train(patients.config(table)), record()
    keep(Store(), public)

    tables = open_page("train", dataset="table").selectbox(key="url:data").options
    assert tables == ["secret.csv"] * shared + ["example/hospitals.csv"]
    assert ("secret" in words(open_page("run", id=private.id))) == shared
    assert ("30 images" in words(page := open_page("datasets", dataset="folder"))) == shared
    assert ("Ignored a part of the link" not in words(page)) == shared
    assert f"of {1 + shared} run" in words(open_page("runs"))
    assert open_page("run", id=public.id).title[0].value != "No such run"
