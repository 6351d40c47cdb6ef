"""HTTP with next to no cost of its own. A library would take longer than the servers do, and hide their difference."""

import asyncio
import json
import select
import socket
import time
from contextlib import closing, suppress
from typing import Any

START_TIMEOUT_S = 120


def request(path: str, token: str = "", body: object = None) -> bytes:
    content = "" if body is None else json.dumps(body)
    return (
        f"{'POST' if content else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
    ).encode()


def _length_if_accepted(head: bytes) -> int:
    if not head.startswith(b"HTTP/1.1 2"):
        raise RuntimeError(f"a request was refused: {head!r}")
    return int(head.lower().partition(b"content-length: ")[2].split()[0])


async def read_reply(reader: asyncio.StreamReader) -> bytes:
    """Its head."""
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(_length_if_accepted(head))
    return head


class Line:
    """One kept connection. Sending and reading are apart, so that a caller can watch for an effect in between."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), START_TIMEOUT_S)
        self._replies = self._socket.makefile("rb")
        self.send = self._socket.sendall

    def reply(self) -> Any:
        head = b""
        while (line := self._replies.readline()).strip():
            head += line
        return json.loads(self._replies.read(_length_if_accepted(head)))

    def has_reply(self) -> bool:
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN)
        return bool(waiting.poll(0))

    def close(self) -> None:
        self._replies.close()
        self._socket.close()


def wait_until_healthy(port: int) -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(ConnectionError), closing(Line(port)) as line:
            line.send(request("/health"))
            if line.reply()["status"] == "ok":
                return
        time.sleep(0.005)
    raise TimeoutError(f"nothing on port {port} became healthy")
