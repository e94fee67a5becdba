"""Getting Plotly and Streamlit's scripts to a new browser quickly."""

import re

from plotly.offline import get_plotlyjs, get_plotlyjs_version
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PLOTLY = f"plotly-{get_plotlyjs_version()}.min.js"
"""Its address, from that of any page."""
# With this first line Chromium compiles a script in the background. Without it, compiling Plotly
# freezes the page for about a second.
_COMPILE_AT_ONCE = "//# allFunctionsCalledOnLoad\n"
_FOR_EVER = {"cache-control": "public, immutable, max-age=31536000"}
_FETCH_PLOTLY = (b"link", f"<./{PLOTLY}>; rel=modulepreload".encode())

_ASSET = re.compile(r"(/[\w-]+)*/static/(js|css|media)/[\w.-]+")
_PARTIAL = {b"range", b"if-none-match", b"if-modified-since"}


def with_plotly(app: ASGIApp) -> ASGIApp:
    """Middleware that serves Plotly, and has a browser fetch it while Streamlit is still starting.

    As a route it would be compressed anew for each visitor, which costs more than the page does.
    """
    script = (_COMPILE_AT_ONCE + get_plotlyjs()).encode()

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_link(message: Message) -> None:
            if dict(message.get("headers", ())).get(b"content-type", b"").startswith(b"text/html"):
                message["headers"] = [*message["headers"], _FETCH_PLOTLY]
            await send(message)

        if scope.get("method") == "GET" and scope["path"].endswith(f"/{PLOTLY}"):
            await Response(script, 200, _FOR_EVER, "text/javascript")(scope, receive, send)
        else:
            await app(scope, receive, send_with_link)

    return serve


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
