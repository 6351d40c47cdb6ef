"""The hook's client of the gateway: one HTTP exchange under a deadline, and a spool for when there is no answer."""

import _socket  # the socket module's enums alone take a quarter of the hook's time
import os
import time

from gateway.agents.translator import Json
from host.base import quick_json
from host.base.uptime import uptime_s

MAX_RESPONSE_BYTES = 4 * 1024 * 1024
# Of a report's time. The rest is for masking its texts, should they have to go to the spool.
SHARE_WITH_TEXTS = 0.75


class GatewayUnreachable(Exception):
    """The gateway is down, hung or restarting. The same request may work later."""


class RequestRejected(Exception):
    """The gateway answered, and would answer the same again."""


class HookClient:
    def __init__(self, home: str) -> None:
        self.home = home

    def runtime(self) -> Json:
        """Read anew each time, because a restarted gateway may have another port."""
        try:
            with open(os.path.join(self.home, "runtime.json"), "rb") as file:
                runtime: Json = quick_json.loads(file.read())
        except (OSError, ValueError) as error:
            raise GatewayUnreachable from error
        return runtime

    def call(self, method: str, path: str, timeout_s: float, body: Json | None = None, header: str = "") -> Json:
        runtime = self.runtime()
        host, port = runtime["api_host"], runtime["api_port"]
        content = b"" if body is None else _encode(body)
        try:
            with open(os.path.join(self.home, "agent-token"), "rb") as file:
                token = file.read().decode().strip("\ufeff \r\n")
            head = [
                f"{method} {path} HTTP/1.1",
                f"Host: [{host}]:{port}" if ":" in host else f"Host: {host}:{port}",
                f"Authorization: Bearer {token}",
                "Connection: close",
                "Content-Type: application/json",
                f"Content-Length: {len(content)}",
                *([header] if header else []),
            ]
            response = _exchange(host, port, "\r\n".join([*head, "", ""]).encode() + content, timeout_s)
            status = int(response[len("HTTP/1.1 ") :][:3])
            if status >= 500:
                raise GatewayUnreachable
            if status >= 300:
                raise RequestRejected
            answer: Json = quick_json.loads(response.partition(b"\r\n\r\n")[2])
        except (OSError, ValueError) as error:
            raise GatewayUnreachable from error
        return answer

    def report(self, body: Json, timeout_s: float) -> None:
        """Its time goes with it either way: one that timed out may still arrive, and must be known for a repeat."""
        at, uptime = time.time(), uptime_s()
        has_texts = body.get("title") or body.get("prompt") or body.get("message")
        timeout_s *= SHARE_WITH_TEXTS if has_texts else 1
        try:
            self.call("POST", "/v1/reports", timeout_s, body, f"Andon-Uptime: {uptime!r}")
        except (GatewayUnreachable, RequestRejected):
            from gateway.hook import spool

            # By the time this is read, the hook's pid may be another process's.
            report = {name: value for name, value in body.items() if name not in spool.TEXT_FIELDS}
            report |= {"at": at, "reporter_pid": None}
            texts = b""
            if has_texts:
                from gateway.hook import spooled_texts

                report["ended_on_question"] = spooled_texts.ends_on_question(body)
                texts = _encode(masked) if (masked := spooled_texts.prepare(self.home, body, at)) else b""
            spool.leave(self.home, report, _encode(report), at, uptime, texts)


def _encode(body: Json) -> bytes:
    # Half a surrogate pair is no UTF-8 and would get the whole body refused, so it is spelt out.
    fields = {
        name: value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
        for name, value in body.items()
        if value
    }
    return quick_json.dumps(fields, ensure_ascii=False).encode(errors="replace")


def _exchange(host: str, port: int, request: bytes, timeout_s: float) -> bytes:
    deadline = time.monotonic() + timeout_s
    connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)

    def in_time() -> _socket.socket:
        left_s = deadline - time.monotonic()
        if left_s <= 0:
            raise TimeoutError
        connection.settimeout(left_s)
        return connection

    try:
        in_time().connect((host, port))
        in_time().sendall(request)
        response = b""
        while len(response) <= MAX_RESPONSE_BYTES and (chunk := in_time().recv(65536)):
            response += chunk
        return response
    finally:
        connection.close()
