import pytest
from plotly.offline import get_plotlyjs
from starlette.responses import Response

from irm_core.ui.static_files import PLOTLY, Remembered, with_plotly

FOR_EVER = {"cache-control": "public, immutable"}


def answer(server, path, headers=()):
    sent = []

    async def send(message):
        sent.append(message)

    # Nothing here waits, so no event loop is needed; Playwright may be running one of its own.
    scope = {"type": "http", "method": "GET", "path": path, "headers": headers}
    with pytest.raises(StopIteration):
        server(scope, None, send).send(None)
    return sent


@pytest.mark.parametrize(
    ("path", "asked_with", "status", "headers", "reads"),
    [
        ("/static/js/a.1.js", [], 200, FOR_EVER, 1),
        ("/class/static/js/a.1.js", [], 200, FOR_EVER, 1),
        ("/static/js/a.1.js", [(b"range", b"bytes=0-1")], 200, FOR_EVER, 2),
        ("/static/js/a.1.js", [], 404, FOR_EVER, 2),
        ("/static/js/a.1.js", [], 200, {"cache-control": "no-cache"}, 2),
        ("/static/js/a.1.js", [], 200, FOR_EVER | {"set-cookie": "who=ann"}, 2),
        ("/media/runs.csv", [], 200, FOR_EVER, 2),
    ],
)
def test_only_scripts_that_never_change_are_remembered(path, asked_with, status, headers, reads):
    asked = []

    async def files(scope, receive, send):
        asked.append(scope["path"])
        await Response(b"script", status, headers)(scope, receive, send)

    server = Remembered(files)
    for _ in range(2):
        start, body = answer(server, path, asked_with)
        assert (start["status"], body["body"]) == (status, b"script")
    assert len(asked) == reads


@pytest.mark.parametrize("path", [f"/{PLOTLY}", f"/class/{PLOTLY}"])
def test_plotly_comes_from_its_package_and_may_be_cached(path):
    start, body = answer(with_plotly(None), path)
    assert body["body"].decode().endswith(get_plotlyjs())
    assert b"immutable" in dict(start["headers"])[b"cache-control"]


@pytest.mark.parametrize(
    ("kind", "link"),
    [("text/html", f"<./{PLOTLY}>; rel=modulepreload".encode()), ("text/csv", None)],
)
def test_a_page_only_fetches_plotly_early_and_runs_no_script_of_ours(kind, link):
    """One that starts Streamlit before the body has arrived leaves the page blank for good."""
    page = b"<html><head></head><body></body></html>"
    start, body = answer(with_plotly(Response(page, media_type=kind)), "/train")
    assert (body["body"], dict(start["headers"]).get(b"link")) == (page, link)
