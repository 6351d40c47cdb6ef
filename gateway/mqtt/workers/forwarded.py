"""One request that a worker has passed on, played to the API as if it had come in by its port."""

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from starlette.types import ASGIApp, Message

from gateway.mqtt.workers.wire import WINDOW_BYTES, Head, chunks
from host.jobs.delegation import CallingProcess

MAX_REQUEST_BYTES = 16 * 1024 * 1024


class ForwardedRequest:
    def __init__(self, head: Head, token: str | None, say: Callable[[Head, bytes], Awaitable[None]]) -> None:
        self._head, self._token, self._say = head, token, say
        self._incoming: asyncio.Queue[Message] = asyncio.Queue()
        self._received = self._unread = 0
        self._has_room = asyncio.Event()
        self._is_abandoned = False
        self._opening: Head = {}

    def feed(self, body: bytes, more: bool) -> None:
        self._received += len(body)
        if self._received > MAX_REQUEST_BYTES:
            self.abandon()
        elif not self._is_abandoned:
            self._incoming.put_nowait({"type": "http.request", "body": body, "more_body": more})

    def credit(self, read_bytes: int) -> None:
        self._unread -= read_bytes
        self._has_room.set()

    def abandon(self) -> None:
        """As with a client that hangs up, an operation that has begun goes on to its end."""
        self._is_abandoned = True
        self._incoming.put_nowait({"type": "http.disconnect"})
        self._has_room.set()

    async def run(self, api: ASGIApp) -> None:
        head = self._head
        path, _, query = head["target"].partition("?")
        headers = [(name.lower(), value) for name, value in head["headers"]]
        if self._token:
            headers = [("authorization", f"Bearer {self._token}"), *headers]
        scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "scheme": "http",
            "method": head["method"],
            "path": unquote(path),
            "raw_path": path.encode("latin-1"),
            "query_string": query.encode("latin-1"),
            "headers": [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers],
            "client": None,
            "server": None,
            "is_abandoned": lambda: self._is_abandoned,
            "calling_process": CallingProcess(**head["witness"]) if self._token and head.get("witness") else None,
        }
        try:
            await api(scope, self._receive, self._send)
        finally:
            if not self._is_abandoned:
                await self._say({"kind": "broken", "id": head["id"]}, b"")

    async def _receive(self) -> Message:
        return (
            {"type": "http.disconnect"} if self._is_abandoned and self._incoming.empty() else await self._incoming.get()
        )

    async def _send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.get("headers", ())]
            self._opening = {"status": message["status"], "headers": headers}
            if any(name == "content-length" for name, _ in headers):
                return  # its body follows at once, and the two can travel together
        goes_on = message["type"] == "http.response.start" or message.get("more_body", False)
        for piece, more in chunks(message.get("body", b"")):
            while self._unread >= WINDOW_BYTES and not self._is_abandoned:
                self._has_room.clear()
                await self._has_room.wait()
            if self._is_abandoned:
                return
            self._unread += len(piece)
            opening, self._opening = self._opening, {}
            await self._say({"kind": "reply", "id": self._head["id"], "more": more or goes_on} | opening, piece)
        if not goes_on:
            self.abandon()
