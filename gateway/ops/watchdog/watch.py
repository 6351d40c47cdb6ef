"""`gateway watchdog`: a monitor for each check and an alerter for each channel, kept in step with gateway.toml."""

import asyncio
import logging
import os
import sys
import time
from contextlib import suppress

import httpx

from gateway.agents.command import LAUNCH
from gateway.chat.channels import build_channels
from gateway.config import Config, read
from gateway.home import Home
from gateway.ops.watchdog import checks
from gateway.ops.watchdog.chat_alerts import ChatAlerter
from gateway.ops.watchdog.gateway_check import WatchedGateway
from gateway.ops.watchdog.secrets import SecretScrubber
from gateway.system.locks import lock_or_refuse
from gateway.system.stopping import cancel_all, stop_signal
from host.base.errors import Invalid
from host.base.faults import is_passing
from host.base.inputs import DAY_S
from host.watchdog.agent_diagnosis import IncidentAgent
from host.watchdog.agents import check_agent
from host.watchdog.incident_log import IncidentLog
from host.watchdog.monitor import CheckMonitor, MonitorContext
from host.watchdog.states import ProbeResult

LOOK_S = 1.0
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
log = logging.getLogger(__name__)


async def watch(home: Home, config: Config) -> None:
    check_agent(config.watchdog, config.agents)
    with lock_or_refuse(home.watchdog_lock, f"a watchdog already watches {home.root}; one is enough"):
        stop = stop_signal()
        async with _client() as http:
            while not stop.is_set():
                config = await Watchdog(home, config, http).run(stop)
    log.info("stopped")


async def look_once(home: Home, config: Config) -> dict[str, ProbeResult]:
    """Each check's reading, with no incident and no repair."""
    secrets = SecretScrubber(home, config)
    async with _client() as http:
        built = checks.build(config, WatchedGateway(home, config.watchdog, http), http, secrets.environment())
        readings = await asyncio.gather(*(check.probe() for check in built))
    return {
        check.name: ProbeResult(result.level, secrets.scrub(result.summary))
        for check, result in zip(built, readings, strict=True)
    }


def _client() -> httpx.AsyncClient:
    # A proxy must not see the token, and a connection that is kept would hide a port that has closed.
    return httpx.AsyncClient(trust_env=False, timeout=None, limits=httpx.Limits(max_keepalive_connections=0))


class Watchdog:
    def __init__(self, home: Home, config: Config, http: httpx.AsyncClient) -> None:
        self._home, self._config, self._http = home, config, http
        self._incident_log = IncidentLog(home.incidents, config.host, home.restoring.exists)
        self._watched = WatchedGateway(home, config.watchdog, http)
        self._agents_turn = asyncio.Lock()
        self._monitors: dict[str, CheckMonitor] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._stamp: tuple[int, int] | None = None

    async def run(self, stop: asyncio.Event) -> Config:
        """Until the stop, or until a restore has changed the home. Returns the settings last in force."""
        try:
            await self._configure(self._config)
            log.info("watching %s: %s", self._home.root, ", ".join(self._monitors))
            while not stop.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), LOOK_S)
                if self._home.restoring.exists():
                    continue
                if self._incident_log.is_outdated():
                    break
                try:
                    await self._follow_config()
                    self._tidy()
                except Exception:  # the monitors must go on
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
                log.info("gateway.toml is in force; watching %s", ", ".join(self._monitors))

    async def _configure(self, config: Config) -> None:
        home, secrets, settings = self._home, SecretScrubber(self._home, config), config.watchdog
        self._config, self._watched.settings, environment = config, settings, secrets.environment()
        hook = [sys.executable, *LAUNCH]
        incident_agent = IncidentAgent(
            settings, config.agents, self._incident_log, home.root, hook, environment, secrets.scrub, self._agents_turn
        )
        context = MonitorContext(settings, secrets.scrub, incident_agent.run_agent)
        wanted = {check.name: check for check in checks.build(config, self._watched, self._http, environment)}
        await self._end([name for name in self._tasks if name not in wanted])
        for name, check in wanted.items():
            if monitor := self._monitors.get(name):
                monitor.check, monitor.context = check, context
            else:
                monitor = self._monitors[name] = CheckMonitor(check, context, self._incident_log)
                self._tasks[name] = asyncio.create_task(monitor.run())
        for incident in self._incident_log.incidents:
            if incident.state == "open" and incident.check not in wanted:
                incident.resolve(time.time(), "gateway.toml no longer has this check")
                self._incident_log.save(incident)
        if not home.worker_login.exists():
            self._start_alerters(config)

    def _start_alerters(self, config: Config) -> None:
        if (variable := config.chat.telegram.token_env) and not os.environ.get(variable):
            log.warning("%s is not set here, so Telegram will not hear of a gateway that stays down", variable)
        for name, channel in build_channels(config.chat, self._home).items():
            alerter = ChatAlerter(self._home, self._incident_log, name, channel)
            self._tasks[f"alerter of {name}"] = asyncio.create_task(alerter.run())

    def _tidy(self) -> None:
        self._incident_log.flush()
        # The bounds on repairs and tokens are counted from the last day's incidents.
        self._incident_log.prune(time.time() - max(self._config.retention.days, 1) * DAY_S)
        with suppress(OSError):
            if self._home.revived_output.stat().st_size > MAX_OUTPUT_BYTES:
                os.truncate(self._home.revived_output, 0)

    async def _end(self, names: list[str]) -> None:
        for name in names:
            self._monitors.pop(name, None)
        await cancel_all([self._tasks.pop(name) for name in names])
