"""Getting Streamlit's scripts to a new browser quickly."""

import re
from pathlib import Path

import streamlit
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_FILES = Path(streamlit.__file__).parent / "static"
PAGE = (_FILES / "index.html").read_bytes()
# Streamlit's own copy of Plotly, which browsers may cache. Any other file is compressed anew for
# every page load, which costs the server more than the page does.
PLOTLY = next(_FILES.glob("static/js/PlotlyChart.*.js")).name
# With this first line Chromium compiles a script in the background. Without it, compiling Plotly
# freezes the page for about a second.
COMPILE_AT_ONCE = b"//# allFunctionsCalledOnLoad\n"

_ASSET = re.compile(r"(/[\w-]+)*/static/(js|css|media)/[\w.-]+")
_PARTIAL = {b"range", b"if-none-match", b"if-modified-since"}


class Remembered:
    """Middleware that replays the first answer for each file which is marked as never changing.

    A new browser asks for some fifty of them, and reading each from the disk through a pool of
    threads costs the server several times as much as drawing the page.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._answers: dict[str, tuple[Message, bytes]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_asset = scope.get("method") == "GET" and _ASSET.fullmatch(scope["path"])
        if not is_asset or not _PARTIAL.isdisjoint(dict(scope["headers"])):
            return await self.app(scope, receive, send)
        answer = self._answers.get(scope["path"]) or await self._ask(scope, receive)
        await send(dict(answer[0]))
        return await send({"type": "http.response.body", "body": answer[1]})

    async def _ask(self, scope: Scope, receive: Receive) -> tuple[Message, bytes]:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, keep)
        start, *parts = messages
        body, headers = b"".join(part.get("body", b"") for part in parts), dict(start["headers"])
        is_whole = start["status"] == 200 and headers.get(b"content-length") == b"%d" % len(body)
        is_shared = not {b"set-cookie", b"content-encoding"} & headers.keys()
        if is_whole and is_shared and b"immutable" in headers.get(b"cache-control", b""):
            self._answers[scope["path"]] = start, body
        return start, body


class PlotlyFirst:
    """Middleware that has the browser load Plotly while Streamlit is still starting.

    It must come after Streamlit's own, which may compress what this changes.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []

        async def send_amended(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                return held.append(message)
            if held:
                start, first_piece = held.pop(), message.get("body", b"")
                amended = _amended(scope["path"], first_piece)
                if added := len(amended) - len(first_piece):
                    _lengthen(MutableHeaders(scope=start), added)
                    message["body"] = amended
                await send(start)
            return await send(message)

        await self.app(scope, receive, send_amended)


def _amended(path: str, first_piece: bytes) -> bytes:
    if first_piece == PAGE:
        script = f'<script type="module" async src="./static/js/{PLOTLY}"></script>'
        return PAGE.replace(b"</head>", f"{script}</head>".encode())
    if first_piece and path.endswith(f"/static/js/{PLOTLY}"):
        return COMPILE_AT_ONCE + first_piece
    return first_piece


def _lengthen(headers: MutableHeaders, added: int) -> None:
    headers["content-length"] = str(int(headers["content-length"]) + added)
    # These describe the file on disk, so a download that resumed by them would be torn.
    for name in ("accept-ranges", "etag", "last-modified"):
        del headers[name]
