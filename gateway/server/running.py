"""What a gateway and a worker both need in order to run: the home to themselves, listeners, loops and a way to stop."""

import asyncio
import faulthandler
import gc
import json
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from gateway.config import LOOPBACK, Config
from gateway.home import Home
from gateway.system.connections import Acceptor, HttpConnection
from gateway.system.locks import lock_or_refuse
from gateway.system.stopping import cancel_all, stop_signal
from gateway.system.systemd_notify import report_forever
from host.base.errors import AndonError, Conflict
from host.base.faults import is_passing
from host.base.files import write_private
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
        new_connection = partial(HttpConnection, self.config, self.server_state, self.lifespan.state)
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
    refusal = f"a gateway is already running in {home.root}; stop it, or give this one another GATEWAY_HOME"
    if home.worker_login.exists():
        refusal = f"the worker is running in {home.root}; stop it first"
    with lock_or_refuse(home.lock, refusal):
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
    home.fallen.unlink(missing_ok=True)  # only now, or a start that fails would pass for a stop on purpose


@contextmanager
def watchable(home: Home) -> Iterator[None]:
    """Writes the threads' stacks for the watchdog: at SIGUSR1, even with the loop stuck, and at a crash."""
    with ExitStack() as stack:
        with suppress(OSError):  # a full disk costs only the stacks
            home.stacks.write_bytes(b"")
            file = stack.enter_context(home.stacks.open("ab"))
            faulthandler.enable(file)
            stack.callback(faulthandler.disable)
            if sys.platform != "win32":  # where a worker may run
                faulthandler.register(signal.SIGUSR1, file)
                stack.callback(faulthandler.unregister, signal.SIGUSR1)
        yield


@asynccontextmanager
async def kept_running(loops: Mapping[str, Loop]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_keep_running(name, loop)) for name, loop in loops.items()]
    try:
        yield
    finally:
        await cancel_all(tasks)


@asynccontextmanager
async def serving(servers: Mapping[Server, socket.socket], store: Store) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(server.serve([listener])) for server, listener in servers.items()]
    reporting = asyncio.create_task(report_forever(store))
    yield
    await cancel_all([reporting])
    store.release_waiters()
    for server in servers:
        server.leave()
    await asyncio.gather(*tasks)


async def run_until_signal(service: AbstractAsyncContextManager[object]) -> None:
    """For a service that has the process to itself."""
    stop = stop_signal()
    async with service:
        gc.freeze()  # a search through all that was loaded would hold up the lights
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()
        await stop.wait()


async def _keep_running(name: str, loop: Loop) -> None:
    while True:
        try:
            await loop()
        except AndonError as error:
            log.warning("%s: %s", name, error)
        except Exception as error:  # whatever it was, the loop is needed
            log.error("%s failed (%s); starting it again", name, error, exc_info=None if is_passing(error) else error)
        await asyncio.sleep(RESTART_PAUSE_S)
