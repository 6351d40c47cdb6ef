"""Keeps a client's connections for reuse, by any thread. Importing httpx would double the time of `gateway status`."""

import selectors
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection, InvalidURL
from urllib.parse import urlsplit

# Less than the gateway keeps an idle connection, so that no request crosses its closing.
REUSE_WITHIN_S = 2


class ConnectionPool:
    """It uses no proxy, since one from the environment must not see the token. A request is never sent twice."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._idle: list[tuple[HTTPConnection, float]] = []
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], timeout_s: float | None
    ) -> Iterator[HTTPResponse]:
        """Raises OSError or HTTPException."""
        connection = self._reusable() or self._connect(timeout_s)
        try:
            connection.sock.settimeout(timeout_s)
            with suppress(ConnectionError):  # a refusal may come before the whole body has gone
                connection.request(method, self._url.path.rstrip("/") + target, body, headers)
            response = connection.getresponse()
            yield response
        except BaseException:
            connection.close()
            raise
        if response.length == 0 and not response.will_close:
            self._idle.append((connection, time.monotonic()))
        else:
            connection.close()

    def close(self) -> None:
        _close_all(self._idle)

    def _connect(self, timeout_s: float | None) -> HTTPConnection:
        if self._url.scheme not in ("http", "https"):
            raise InvalidURL("its address must begin with http:// or https://")
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        connection = kind(self._url.netloc, timeout=timeout_s)
        connection.connect()
        return connection

    def _reusable(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                with selectors.DefaultSelector() as selector:
                    selector.register(connection.sock, selectors.EVENT_READ)
                    has_hung_up = selector.select(0)
                if not has_hung_up and time.monotonic() - since < REUSE_WITHIN_S:
                    return connection
                connection.close()
        return None


def _close_all(idle: list[tuple[HTTPConnection, float]]) -> None:
    with suppress(IndexError):  # another thread may take the last one
        while True:
            idle.pop()[0].close()
