"""`gateway watchdog`: one keeper for each check and one herald for each channel, kept in step with gateway.toml."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import httpx
from filelock import FileLock, Timeout

from gateway.agents.command import LAUNCH
from gateway.chat.channels import build_channels
from gateway.config import Config, read
from gateway.home import Home
from gateway.stopping import cancel_all, stop_signal
from gateway.watchdog import checks, traces
from gateway.watchdog.herald import Herald
from gateway.watchdog.patient import Patient
from gateway.watchdog.secrets import Secrets
from host.errors import Conflict, Invalid
from host.faults import is_passing
from host.inputs import DAY_S
from host.watchdog.agents import check_agent
from host.watchdog.book import Book
from host.watchdog.consultant import Consultant
from host.watchdog.keeper import Keeper, Means
from host.watchdog.states import Reading

LOOK_S = 1.0
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
log = logging.getLogger(__name__)


async def watch(home: Home, config: Config) -> None:
    check_agent(config.watchdog, config.agents)
    try:
        lock = FileLock(traces.watchdog_lock(home)).acquire(blocking=False)
    except Timeout:
        raise Conflict(f"a watchdog already watches {home.root}; one is enough") from None
    stop = stop_signal()
    with lock:
        async with _client() as http:
            while not stop.is_set():
                config = await Watch(home, config, http).run(stop)
    log.info("stopped")


async def look_once(home: Home, config: Config) -> dict[str, Reading]:
    """Each check's reading, with no incident and no repair."""
    secrets = Secrets(home, config)
    async with _client() as http:
        built = checks.build(config, Patient(home, config.watchdog, http), http, secrets.environment())
        readings = await asyncio.gather(*(check.probe() for check in built))
    return {
        check.name: Reading(reading.level, secrets.scrub(reading.summary))
        for check, reading in zip(built, readings, strict=True)
    }


def _client() -> httpx.AsyncClient:
    # A proxy must not see the token, and a connection that is kept would hide a port that has closed.
    return httpx.AsyncClient(trust_env=False, timeout=None, limits=httpx.Limits(max_keepalive_connections=0))


class Watch:
    def __init__(self, home: Home, config: Config, http: httpx.AsyncClient) -> None:
        self._home, self._config, self._http = home, config, http
        self._book = Book(home.incidents, config.host, home.restoring.exists)
        self._patient = Patient(home, config.watchdog, http)
        self._agents_turn = asyncio.Lock()
        self._keepers: dict[str, Keeper] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._stamp: tuple[int, int] | None = None

    async def run(self, stop: asyncio.Event) -> Config:
        """Until the stop, or until a restore has changed the home. Returns the settings last in force."""
        try:
            await self._configure(self._config)
            log.info("watching %s: %s", self._home.root, ", ".join(self._keepers))
            while not stop.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), LOOK_S)
                if self._home.restoring.exists():
                    continue
                if self._book.is_outdated():
                    break
                try:
                    await self._follow_config()
                    self._tidy()
                except Exception:  # the keepers must go on
                    log.exception("following gateway.toml or tidying up failed; trying again")
        finally:
            await self._end(list(self._tasks))
        return self._config

    async def _follow_config(self) -> None:
        """A file that cannot be used may be the very fault to report, so the last good one stays in force."""
        with suppress(OSError):
            status = self._home.config.stat()
            stamp, self._stamp = self._stamp, (status.st_mtime_ns, status.st_size)
            if stamp == self._stamp or not status.st_size:
                return
            try:
                config = read(self._home.config)
                check_agent(config.watchdog, config.agents)
            except Invalid as error:
                log.warning("the last edit is not in force: %s", error)
                if is_passing(error.__context__):
                    self._stamp = None
                return
            if config != self._config:
                await self._configure(config)
                log.info("gateway.toml is in force; watching %s", ", ".join(self._keepers))

    async def _configure(self, config: Config) -> None:
        home, secrets, settings = self._home, Secrets(self._home, config), config.watchdog
        self._config, self._patient.settings, environment = config, settings, secrets.environment()
        hook = [sys.executable, *LAUNCH]
        consultant = Consultant(
            settings, config.agents, self._book, home.root, hook, environment, secrets.scrub, self._agents_turn
        )
        means = Means(settings, secrets.scrub, consultant.consult)
        wanted = {check.name: check for check in checks.build(config, self._patient, self._http, environment)}
        await self._end([name for name in self._tasks if name not in wanted])
        for name, check in wanted.items():
            if keeper := self._keepers.get(name):
                keeper.check, keeper.means = check, means
            else:
                keeper = self._keepers[name] = Keeper(check, means, self._book)
                self._tasks[name] = asyncio.create_task(keeper.run())
        for incident in self._book.incidents:
            if incident.state == "open" and incident.check not in wanted:
                incident.resolve(time.time(), "gateway.toml no longer has this check")
                self._book.save(incident)
        if not home.worker_login.exists():
            self._start_heralds(config)

    def _start_heralds(self, config: Config) -> None:
        if (variable := config.chat.telegram.token_env) and not os.environ.get(variable):
            log.warning("%s is not set here, so Telegram will not hear of a gateway that stays down", variable)
        for name, channel in build_channels(config.chat, self._home).items():
            herald = Herald(self._home, self._book, name, channel)
            self._tasks[f"herald of {name}"] = asyncio.create_task(_keep_running(herald.run))

    def _tidy(self) -> None:
        self._book.flush()
        # The bounds on repairs and tokens are counted from the last day's incidents.
        self._book.prune(time.time() - max(self._config.retention.days, 1) * DAY_S)
        with suppress(OSError):
            if traces.output(self._home).stat().st_size > MAX_OUTPUT_BYTES:
                os.truncate(traces.output(self._home), 0)

    async def _end(self, names: list[str]) -> None:
        tasks = [self._tasks.pop(name) for name in names]
        for name in names:
            self._keepers.pop(name, None)
        await cancel_all(tasks)


async def _keep_running(loop: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        try:
            await loop()
        except Exception:
            log.exception("writing to chat failed; trying again")
        await asyncio.sleep(60)
