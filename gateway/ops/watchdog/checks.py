"""The checks that a home has: the gateway's own, the disk's, and those that its owner adds."""

import asyncio
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import httpx

from gateway.client import Client
from gateway.config import Config
from gateway.mqtt.mosquitto import end_orphan
from gateway.ops.watchdog import custom_checks
from gateway.ops.watchdog.gateway_check import WatchedGateway, end_of
from gateway.ops.watchdog.restart import restart_gateway
from gateway.system import logs
from host.base.errors import Unavailable
from host.watchdog.check import Check, Repair
from host.watchdog.states import Level, ProbeResult

# Below this, a commit may fail at any moment.
FULL_MIB = 8
LOOK_S = 0.2
UNHEARD = ProbeResult(None, "only a running gateway can tell")


def build(
    config: Config, watched: WatchedGateway, http: httpx.AsyncClient, environment: Mapping[str, str]
) -> list[Check]:
    settings, home = config.watchdog, watched.home
    check = partial(Check, failures=settings.failures, timeout_s=settings.timeout_s)
    restart = Repair("start the gateway anew", partial(restart_gateway, watched))
    checks = [
        check("gateway", watched.probe, repair=restart, evidence=watched.evidence, rest=watched.rest),
        check("disk", partial(_disk, watched)),
    ]
    if not home.worker_login.exists():
        own_log = {"log": logs.path(home, "gateway")}
        log = partial(_ends_of, own_log)
        both_logs = partial(_ends_of, own_log | {"broker's log": home.broker / "mosquitto.log"})
        renew = None if config.mqtt.url else Repair("start Mosquitto anew", partial(_restart_broker, watched))
        checks += [
            check("health", partial(_health, watched, list(config.chat.channels())), evidence=log),
            check("broker", partial(_broker, watched), repair=renew, evidence=both_logs),
        ]
        checks += [
            check(name, partial(_channel, watched, name), failures=settings.channel_failures, evidence=log)
            for name in config.chat.channels()
        ]
    return checks + [custom_checks.build(name, settings, home.root, http, environment) for name in settings.checks]


async def _disk(watched: WatchedGateway) -> ProbeResult:
    root, least_mib = watched.home.root, watched.settings.min_free_mib
    free_mib = (await asyncio.to_thread(shutil.disk_usage, root)).free >> 20
    if free_mib >= least_mib:
        return ProbeResult(Level.HEALTHY, f"{free_mib} MiB are free")
    level = Level.DOWN if free_mib < FULL_MIB else Level.DEGRADED
    return ProbeResult(level, f"the disk of {root} has {free_mib} MiB free, under {least_mib}; make room")


async def _health(watched: WatchedGateway, channels: list[str]) -> ProbeResult:
    """Whatever degrades /health and has no check of its own."""
    if not (diagnostics := await watched.ask(Client.diagnostics)):
        return UNHEARD
    of_a_channel = tuple(f"{name}: " for name in channels)
    problems = [
        problem
        for problem in diagnostics["problems"]
        if problem != diagnostics["broker"]["problem"] and not problem.startswith(of_a_channel)
    ]
    if problems:
        return ProbeResult(Level.DEGRADED, problems[0], output="\n".join(problems))
    return ProbeResult(Level.HEALTHY, "the gateway knows of no fault")


async def _broker(watched: WatchedGateway) -> ProbeResult:
    """By the gateway's own connection, whose pings find a hung broker too, and which is the one that matters."""
    if not (diagnostics := await watched.ask(Client.diagnostics)):
        return UNHEARD
    broker = diagnostics["broker"]
    if broker["problem"]:
        return ProbeResult(Level.DOWN, f"the broker: {broker['problem']}")
    return ProbeResult(Level.HEALTHY, f"the gateway is connected to {broker['address']}")


async def _restart_broker(watched: WatchedGateway) -> None:
    """It is the gateway's child, and the gateway replaces one that has ended."""
    await asyncio.to_thread(end_orphan, watched.home.broker)
    try:
        async with asyncio.timeout(watched.settings.repair_timeout_s):
            while (await _broker(watched)).level is Level.DOWN:  # noqa: ASYNC110 - it is another process's state
                await asyncio.sleep(LOOK_S)
    except TimeoutError:
        raise Unavailable(f"the gateway has not connected; see {watched.home.broker / 'mosquitto.log'}") from None


async def _channel(watched: WatchedGateway, name: str) -> ProbeResult:
    standing = await watched.ask(lambda gateway: gateway.health().get("channels", {}).get(name))
    if standing and standing["problem"]:
        return ProbeResult(Level.DEGRADED, f"{name}: {standing['problem']}")
    return ProbeResult(Level.HEALTHY, f"{name} is connected") if standing and standing["state"] == "ok" else UNHEARD


async def _ends_of(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: end_of(path) for name, path in files.items()}
