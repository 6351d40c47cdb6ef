"""What a gateway and a worker both need in order to run: the home to themselves, listeners, loops and a way to stop."""

import asyncio
import gc
import json
import logging
import os
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

import uvicorn
from filelock import FileLock, Timeout
from starlette.types import ASGIApp

from gateway.autostart.notify import report_forever
from gateway.config import LOOPBACK, Config
from gateway.connections import Acceptor, Connection
from gateway.home import Home, write_private
from gateway.stopping import cancel_all
from gateway.watchdog.traces import fallen
from host.errors import AndonError, Conflict
from host.faults import is_passing
from host.store.database import Store

STARTED_AT = time.time()
RESTART_PAUSE_S = 1.0
# Longer than clients and proxies keep an idle connection, or we could close one just as they send on it.
IDLE_CONNECTION_S = 120
# A few dozen requests in flight hold more than Python's default, and would be searched for cycles again and again.
YOUNG_OBJECTS = 10_000
log = logging.getLogger(__name__)

Loop = Callable[[], Coroutine[Any, Any, None]]


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, *, proxy_headers: bool = True) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=proxy_headers,
            timeout_keep_alive=IDLE_CONNECTION_S,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._leaving = asyncio.Event()

    def leave(self) -> None:
        self.should_exit = True
        self._leaving.set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        new_connection = partial(Connection, self.config, self.server_state, self.lifespan.state)
        self._acceptors = [Acceptor(listener, new_connection) for listener in sockets or ()]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for acceptor in self._acceptors:
            acceptor.close()
        await super().shutdown(sockets)

    async def main_loop(self) -> None:
        """Uvicorn's looks for `should_exit` ten times a second, which would be most of an idle gateway's work."""
        while not await self.on_tick(0):  # keeps the Date header
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._leaving.wait()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Two servers share this process, so signals are the gateway's to handle."""
        yield


@contextmanager
def sole_use_of(home: Home) -> Iterator[None]:
    try:
        lock = FileLock(home.lock).acquire(blocking=False)
    except Timeout:
        if home.worker_login.exists():
            raise Conflict(f"the worker is running in {home.root}; stop it first") from None
        raise Conflict(
            f"a gateway is already running in {home.root}; stop it, or give this one another GATEWAY_HOME"
        ) from None
    with lock:
        if home.restoring.exists():
            raise Conflict(f"a restore of {home.root} was cut short; run `gateway restore` again")
        home.runtime.unlink(missing_ok=True)
        try:
            yield
        finally:
            home.runtime.unlink(missing_ok=True)


def write_runtime(home: Home, config: Config, ports: Mapping[str, int]) -> None:
    bind = config.api.bind
    runtime = {"pid": os.getpid(), "host": config.host, "api_host": str(LOOPBACK if bind.is_unspecified else bind)}
    write_private(
        home.runtime, json.dumps({**runtime, **ports, "hold_s": config.asks.hold_s, "started_at": STARTED_AT})
    )
    fallen(home).unlink(missing_ok=True)  # only now, or a start that fails would pass for a stop on purpose


@asynccontextmanager
async def kept_running(loops: Mapping[str, Loop]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_keep_running(name, loop)) for name, loop in loops.items()]
    try:
        yield
    finally:
        await cancel_all(tasks)


async def serve_until(stop: asyncio.Event, servers: Mapping[Server, socket.socket], store: Store) -> None:
    gc.freeze()  # a search through all that was loaded would hold up the lights
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()
    serving = [asyncio.create_task(server.serve([listener])) for server, listener in servers.items()]
    reporting = asyncio.create_task(report_forever(store))
    await stop.wait()
    await cancel_all([reporting])
    store.release_waiters()
    for server in servers:
        server.leave()
    await asyncio.gather(*serving)


async def _keep_running(name: str, loop: Loop) -> None:
    while True:
        try:
            await loop()
        except AndonError as error:
            log.warning("%s: %s", name, error)
        except Exception as error:  # whatever it was, the loop is needed
            log.error("%s failed (%s); starting it again", name, error, exc_info=None if is_passing(error) else error)
        await asyncio.sleep(RESTART_PAUSE_S)
