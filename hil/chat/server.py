"""What the stand-ins share: a loopback server, a clock that a test can move, and faults."""

import json
import selectors
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message as Headers
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from hil.bench.waiting import POLL_S


@dataclass(frozen=True)
class ReceivedCall:
    verb: str
    path: str
    query: dict[str, str]
    headers: Headers
    body: bytes
    connection: socket.socket

    @property
    def method(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def abandoned(self) -> bool:
        """The caller has hung up: a client that waits for its reply sends nothing."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return bool(selector.select(0))


class EarlyReply(Exception):
    """Raised to answer early. A body that is not bytes is sent as JSON."""

    def __init__(self, body: Any, status: int = 200) -> None:
        self.body, self.status = body, status


@dataclass
class Fault:
    effect: Callable[[ReceivedCall], EarlyReply | None]  # None closes the connection without a reply
    times: int | None


class StandIn(ABC):
    """Listens while it is entered. One lock guards all of its state."""

    reason_key: str  # where the body of a refusal says why

    def __init__(self) -> None:
        self.calls: list[ReceivedCall] = []
        self.refused: list[str] = []  # each call that broke a rule, as opposed to an injected fault
        self._changed = threading.Condition()
        self._faults: dict[str, Fault] = {}
        self._ahead_s = 0.0
        self._closed = False
        self._server = _Server(self._answer)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(POLL_S,))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def now(self) -> float:
        return time.time() + self._ahead_s

    def advance(self, seconds: float) -> None:
        """Move the service's clock."""
        self._ahead_s += seconds

    def count(self, method: str) -> int:
        """How many calls of this method have arrived, failed ones too."""
        return sum(call.method == method for call in self.calls)

    def fail(self, method: str, reply: EarlyReply, times: int | None = None) -> None:
        """Answer so, and do nothing: that many times, or until `heal`. A poll that is waiting fails too."""
        self._inject(method, Fault(lambda _: reply, times))

    def hang(self, method: str) -> None:
        """Neither answer nor act. `heal` closes the connections that wait."""
        fault = Fault(lambda call: self._wait(call, lambda: self._faults.get(method) is not fault, 3600), None)
        self._inject(method, fault)

    def lose_reply(self, method: str) -> None:
        """Act on the next call, then close its connection without a reply."""

        def act_silently(call: ReceivedCall) -> None:
            with suppress(EarlyReply):
                self._handle(call)

        self._inject(method, Fault(act_silently, times=1))

    def heal(self) -> None:
        with self._changed:
            self._faults.clear()
            self._changed.notify_all()

    @abstractmethod
    def _route(self, call: ReceivedCall) -> Any:
        """Return the body of the reply, or raise a refusal."""

    def _handle(self, call: ReceivedCall) -> EarlyReply:
        try:
            return EarlyReply(self._route(call))
        except EarlyReply as reply:
            self.refused.append(reply.body[self.reason_key])
            raise

    def _inject(self, method: str, fault: Fault) -> None:
        with self._changed:
            self._faults[method] = fault
            self._changed.notify_all()

    def _wait(self, call: ReceivedCall, ready: Callable[[], object], timeout_s: float) -> None:
        """Hold a call, without the lock. A fault that is injected meanwhile takes the call over."""
        known = self._faults.get(call.method)
        deadline = time.monotonic() + timeout_s
        while not (self._closed or call.abandoned):
            if self._faults.get(call.method) not in (None, known):
                raise _Interrupted
            if ready() or time.monotonic() >= deadline:
                return
            self._changed.wait(min(0.25, deadline - time.monotonic()))

    def _answer(self, call: ReceivedCall) -> EarlyReply | None:
        with self._changed:
            self.calls.append(call)
            while not self._closed:
                try:
                    return self._take_effect(call.method)(call)
                except EarlyReply as reply:
                    return reply
                except _Interrupted:
                    continue
                finally:
                    self._changed.notify_all()
        return None

    def _take_effect(self, method: str) -> Callable[[ReceivedCall], EarlyReply | None]:
        if not (fault := self._faults.get(method)):
            return self._handle
        if fault.times is not None:
            fault.times -= 1
            if not fault.times:
                del self._faults[method]
        return fault.effect


class _Interrupted(Exception):
    pass


class _Server(ThreadingHTTPServer):
    def __init__(self, answer: Callable[[ReceivedCall], EarlyReply | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # gateways get killed
            super().handle()

    def do_POST(self) -> None:
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        call = ReceivedCall(
            self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body, self.connection
        )
        if len(body) < length or not (reply := self.server.answer(call)):
            self.close_connection = True
            return
        raw = isinstance(reply.body, bytes)
        content = reply.body if raw else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/octet-stream" if raw else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
