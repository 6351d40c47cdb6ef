"""The checks that a home has: the gateway's own, the disk's, and those that its owner adds."""

import asyncio
import shutil
from collections.abc import Mapping
from functools import partial

import httpx

from gateway.config import Config
from gateway.mqtt.mosquitto import end_orphan
from gateway.watchdog import owners
from gateway.watchdog.patient import Patient, end_of
from gateway.watchdog.revival import revive
from host.errors import Unavailable
from host.watchdog.check import Check, Repair
from host.watchdog.states import Level, Reading

# Below this, a commit may fail at any moment.
FULL_MIB = 8
LOOK_S = 0.2
UNHEARD = Reading(None, "only a running gateway can tell")


def build(config: Config, patient: Patient, http: httpx.AsyncClient, environment: Mapping[str, str]) -> list[Check]:
    settings, home = config.watchdog, patient.home
    check = partial(Check, failures=settings.failures, timeout_s=settings.timeout_s)
    restart = Repair("start the gateway anew", partial(revive, patient))
    checks = [
        check("gateway", patient.probe, repair=restart, evidence=patient.evidence, rest=patient.rest),
        check("disk", partial(_disk, patient)),
    ]
    if not home.worker_login.exists():
        log = partial(_log, patient)
        renew = None if config.mqtt.url else Repair("start Mosquitto anew", partial(_restart_broker, patient))
        checks += [
            check("health", partial(_health, patient, list(config.chat.channels())), evidence=log),
            check("broker", partial(_broker, patient), repair=renew, evidence=partial(_broker_logs, patient)),
        ]
        checks += [
            check(name, partial(_channel, patient, name), failures=settings.channel_failures, evidence=log)
            for name in config.chat.channels()
        ]
    return checks + [owners.build(name, settings, home.root, http, environment) for name in settings.checks]


async def _disk(patient: Patient) -> Reading:
    root, least_mib = patient.home.root, patient.settings.min_free_mib
    free_mib = (await asyncio.to_thread(shutil.disk_usage, root)).free >> 20
    if free_mib >= least_mib:
        return Reading(Level.HEALTHY, f"{free_mib} MiB are free")
    level = Level.DOWN if free_mib < FULL_MIB else Level.DEGRADED
    return Reading(level, f"the disk of {root} has {free_mib} MiB free, under {least_mib}; make room")


async def _health(patient: Patient, channels: list[str]) -> Reading:
    """Whatever degrades /health and has no check of its own."""
    if not (diagnostics := await patient.ask("/v1/diagnostics")):
        return UNHEARD
    of_a_channel = tuple(f"{name}: " for name in channels)
    problems = [
        problem
        for problem in diagnostics["problems"]
        if problem != diagnostics["broker"]["problem"] and not problem.startswith(of_a_channel)
    ]
    if problems:
        return Reading(Level.DEGRADED, problems[0], output="\n".join(problems))
    return Reading(Level.HEALTHY, "the gateway knows of no fault")


async def _broker(patient: Patient) -> Reading:
    """By the gateway's own connection, whose pings find a hung broker too, and which is the one that matters."""
    if not (diagnostics := await patient.ask("/v1/diagnostics")):
        return UNHEARD
    broker = diagnostics["broker"]
    if broker["problem"]:
        return Reading(Level.DOWN, f"the broker: {broker['problem']}")
    return Reading(Level.HEALTHY, f"the gateway is connected to {broker['address']}")


async def _restart_broker(patient: Patient) -> None:
    """It is the gateway's child, and the gateway replaces one that has ended."""
    await asyncio.to_thread(end_orphan, patient.home.broker)
    try:
        async with asyncio.timeout(patient.settings.repair_timeout_s):
            while (await _broker(patient)).level is Level.DOWN:  # noqa: ASYNC110 - it is another process's state
                await asyncio.sleep(LOOK_S)
    except TimeoutError:
        raise Unavailable(f"the gateway has not connected; see {patient.home.broker / 'mosquitto.log'}") from None


async def _channel(patient: Patient, name: str) -> Reading:
    standing = (await patient.ask("/health") or {}).get("channels", {}).get(name)
    if standing and standing["problem"]:
        return Reading(Level.DEGRADED, f"{name}: {standing['problem']}")
    return Reading(Level.HEALTHY, f"{name} is connected") if standing and standing["state"] == "ok" else UNHEARD


async def _log(patient: Patient) -> dict[str, str]:
    return {"log": patient.log()}


async def _broker_logs(patient: Patient) -> dict[str, str]:
    return await _log(patient) | {"broker's log": end_of(patient.home.broker / "mosquitto.log")}
