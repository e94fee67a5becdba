import pytest
from starlette.responses import Response

from irm_core.ui.static_files import COMPILE_AT_ONCE, PAGE, PLOTLY, PlotlyFirst, Remembered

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


SCRIPT = f'<script type="module" async src="./static/js/{PLOTLY}"></script></head>'.encode()
REPORT = b"<html><head></head>A report</html>"


@pytest.mark.parametrize(
    ("path", "status", "on_disk", "sent"),
    [
        ("/train", 200, PAGE, PAGE.replace(b"</head>", SCRIPT)),
        ("/media/report.html", 200, REPORT, REPORT),
        (f"/class/static/js/{PLOTLY}", 200, b"script", COMPILE_AT_ONCE + b"script"),
        (f"/static/js/{PLOTLY}", 206, b"part", b"part"),
        ("/static/js/index.js", 200, b"script", b"script"),
    ],
    ids=["page", "download", "plotly", "part of plotly", "other script"],
)
def test_only_the_page_and_plotly_are_amended(path, status, on_disk, sent):
    start, body = answer(PlotlyFirst(Response(on_disk, status, {"etag": "1"})), path)
    headers = dict(start["headers"])
    assert (body["body"], int(headers[b"content-length"])) == (sent, len(sent))
    assert (b"etag" in headers) == (sent == on_disk)
