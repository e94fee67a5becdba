import pytest
from starlette.responses import Response

from irm_core.ui.static_files import Remembered

FOR_EVER = {"cache-control": "public, immutable"}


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
    asked, sent = [], []

    async def files(scope, receive, send):
        asked.append(scope["path"])
        await Response(b"script", status, headers)(scope, receive, send)

    async def send(message):
        sent.append(message)

    server = Remembered(files)
    scope = {"type": "http", "method": "GET", "path": path, "headers": asked_with}
    # Nothing here waits, so no event loop is needed; Playwright may be running one of its own.
    for _ in range(2):
        with pytest.raises(StopIteration):
            server(scope, None, send).send(None)
    assert len(asked) == reads
    assert [message.get("status", message.get("body")) for message in sent] == [
        status,
        b"script",
    ] * 2
