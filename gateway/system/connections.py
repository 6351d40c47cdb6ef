"""Takes connections only while that leaves files for jobs and databases, and makes room by closing silent ones."""

import asyncio
import logging
import socket
import sys
import time
from collections.abc import Callable

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# What a gateway has open before any client comes, with some to spare.
OWN_FILES = 64
# Where the system sets no limit, memory does.
MAX_FILES = 32768
MIN_CONNECTIONS = 24
# A client that has been silent for less may be about to send.
SILENT_S = 0.5
PAUSE_S = 0.02
ACCEPTED_AT_ONCE = 64
log = logging.getLogger(__name__)


def file_limit() -> int:
    if sys.platform == "win32":
        return 512  # all that its select() can watch
    import resource

    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MAX_FILES if soft == resource.RLIM_INFINITY else min(soft, MAX_FILES)


def max_connections() -> int:
    """For all listeners together."""
    return max(MIN_CONNECTIONS, (file_limit() - OWN_FILES) * 3 // 4)


class HttpConnection(HttpToolsProtocol):
    def data_received(self, data: bytes) -> None:
        self.note_activity()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self.note_activity()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        _open.pop(self, None)
        super().connection_lost(exc)

    def note_activity(self) -> None:
        if _open.pop(self, None) is not None:
            _open[self] = time.monotonic()

    def awaits_its_client(self) -> bool:
        """Whether it has no request, or only part of one."""
        cycle = self.cycle
        return bool(self.transport) and (not cycle or cycle.response_complete or cycle.more_body)


# With the time of the last activity of each, oldest first. The file limit is the process's, and so is this.
_open: dict[HttpConnection, float] = {}


class Acceptor:
    """asyncio's own takes every connection that comes, until no file is left. Here the rest wait in the backlog."""

    def __init__(self, listener: socket.socket, new_connection: Callable[[], HttpConnection]) -> None:
        self._listener, self._new_connection = listener, new_connection
        self._loop = asyncio.get_running_loop()
        self._pause: asyncio.TimerHandle | None = None
        self._connecting: set[asyncio.Task[None]] = set()
        self._is_failing = False
        listener.setblocking(False)
        listener.listen(socket.SOMAXCONN)
        self._listen()

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()
        self._loop.remove_reader(self._listener)
        self._listener.close()

    def _listen(self) -> None:
        self._loop.add_reader(self._listener, self._accept)

    def _accept(self) -> None:
        if (room := max_connections() - len(_open)) <= 0:
            if not _close_a_silent_one():
                self._rest()
            return
        for _ in range(min(room, ACCEPTED_AT_ONCE)):
            try:
                client, _ = self._listener.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:
                if not self._is_failing:
                    log.warning("cannot take a connection (%s); it waits until that has passed", error.strerror)
                self._is_failing = True
                _close_a_silent_one()
                self._rest()
                return
            self._is_failing, connection = False, self._new_connection()
            _open[connection] = time.monotonic()
            task = self._loop.create_task(self._connect(connection, client))
            self._connecting.add(task)
            task.add_done_callback(self._connecting.discard)

    def _rest(self) -> None:
        self._loop.remove_reader(self._listener)
        self._pause = self._loop.call_later(PAUSE_S, self._listen)

    async def _connect(self, connection: HttpConnection, client: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(lambda: connection, client)
        except OSError:  # it has gone already
            _open.pop(connection, None)
            client.close()


def _close_a_silent_one() -> bool:
    """The one that has been silent for longest."""
    for connection, active_at in _open.items():
        if time.monotonic() - active_at < SILENT_S:
            break
        if connection.awaits_its_client():
            connection.transport.abort()
            return True
    return False
