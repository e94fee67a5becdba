"""Serving Streamlit's scripts from memory.

A new browser asks for some fifty of them, and reading each from the disk through a pool of threads
costs the server several times as much as drawing the page.
"""

import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ASSET = re.compile(r"(/[\w-]+)*/static/(js|css|media)/[\w.-]+")
_PARTIAL = {b"range", b"if-none-match", b"if-modified-since"}


class Remembered:
    """Middleware that replays the first answer for each file which is marked as never changing."""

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
