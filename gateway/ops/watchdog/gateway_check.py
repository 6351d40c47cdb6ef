"""The gateway as the watchdog sees it: whether it should run, whether it answers, and what it left behind."""

import asyncio
import json
import os
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil

from gateway.client import Client
from gateway.home import Home, read_secret
from gateway.ops.service import installed
from gateway.ops.watchdog import gateway_process
from gateway.system import logs
from host.base.errors import AndonError
from host.base.faults import is_passing
from host.base.files import write_private
from host.base.uptime import uptime_s
from host.jobs.spool import tail
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import Level, ProbeResult
from memory.faults import is_full

Json = dict[str, Any]
T = TypeVar("T")
LOOK_S = 0.5
STACKS_S = 3.0
TAIL_BYTES = 16_000
STOPPED = ProbeResult(None, "the gateway is not running, and has not failed", retired=True)
STOPPED_AS_A_SERVICE = replace(STOPPED, summary="the gateway's service was stopped")


class WatchedGateway:
    def __init__(self, home: Home, settings: WatchdogSettings, http: httpx.AsyncClient) -> None:
        self.home, self.settings, self._http = home, settings, http
        # The process, while there is one that is proved to be this home's gateway.
        self.process: psutil.Process | None = None
        # The one that the last probe was about.
        self.examined: psutil.Process | None = None
        # The last one's, which has the secrets that gateway.toml names. It is never written down.
        self.environment: dict[str, str] | None = None
        self._unsaved_fallen: Json | None = None
        self._cpu_s = 0.0
        self._closed_at: float | None = None

    async def probe(self) -> ProbeResult:
        self.examined = None
        if self.home.restoring.exists():
            return ProbeResult(None, "a restore is under way")
        if (runtime := _read(self.home.runtime)) and (found := self.recognise(runtime)):
            self.examined = found
            return await self._examine(found, runtime)
        self.process = None
        if absence := await asyncio.to_thread(self._reason_for_absence):
            return absence
        if _read(self.home.runtime) != runtime:  # it has just left, or come, in good order
            return ProbeResult(None, "the gateway is starting or stopping")
        if not (last := runtime or self.fallen):
            return STOPPED
        if not await asyncio.to_thread(self._is_wanted):
            return STOPPED_AS_A_SERVICE
        if runtime:
            self.remember_fallen(runtime)
        return ProbeResult(
            Level.DOWN, f"the gateway (pid {last['pid']}) has died", certain=True, hindered=is_full(self.home.root)
        )

    def recognise(self, runtime: Json) -> psutil.Process | None:
        """The process that runtime.json names, if it lives and is this home's gateway."""
        if self.process and self.process.pid == runtime["pid"] and gateway_process.status_of(self.process):
            return self.process
        self.process = gateway_process.holder(self.home.lock, "serve", runtime["pid"])
        if self.process:
            self._cpu_s, self._closed_at, self._unsaved_fallen = gateway_process.cpu_s(self.process), None, None
            with suppress(OSError):
                self.home.fallen.unlink(missing_ok=True)
            with suppress(psutil.Error):
                self.environment = self.process.environ() or self.environment
        return self.process

    def is_up(self) -> bool:
        return bool((runtime := _read(self.home.runtime)) and self.recognise(runtime))

    def is_stuck(self, starting: psutil.Process) -> bool:
        """Only one that is to replace a failed gateway. A first start may have to fetch Mosquitto."""
        with suppress(psutil.Error):
            return bool(self.fallen) and time.time() - starting.create_time() > self.settings.repair_timeout_s
        return False

    @property
    def fallen(self) -> Json | None:
        """The runtime.json of the gateway that failed, if none has been up since."""
        return self._unsaved_fallen or _read(self.home.fallen)

    def remember_fallen(self, runtime: Json | None = None) -> None:
        if (runtime := runtime or _read(self.home.runtime)) and runtime != self.fallen:
            try:
                write_private(self.home.fallen, json.dumps(runtime))
            except OSError:
                self._unsaved_fallen = runtime
                with suppress(OSError):  # a second name takes no room, and outlasts this process
                    os.link(self.home.runtime, self.home.fallen)

    async def ask(self, call: Callable[[Client], T]) -> T | None:
        """The running gateway's answer. If there is none, that is for its own check to report."""

        def connected(url: str) -> T:
            with Client(url, read_secret(self.home.agent_token), timeout_s=self.settings.timeout_s) as gateway:
                return call(gateway)

        with suppress(AndonError, ValueError):
            if (runtime := _read(self.home.runtime)) and self.recognise(runtime):
                return await asyncio.to_thread(connected, _url(runtime))
        return None

    async def rest(self, seconds: float) -> None:
        """Ends as soon as the process does."""
        watched, deadline = self.process, time.monotonic() + seconds
        while (left_s := deadline - time.monotonic()) > 0:
            if watched and not gateway_process.status_of(watched):
                return
            await asyncio.sleep(min(left_s, LOOK_S))

    async def evidence(self) -> dict[str, str]:
        load = " ".join(f"{figure:.1f}" for figure in os.getloadavg())
        free = f"{psutil.virtual_memory().available >> 20} MB of memory, {shutil.disk_usage(self.home.root).free >> 20}"
        return {
            "machine": f"load {load} on {os.cpu_count()} cores; free: {free} MB of disk",
            "process": gateway_process.describe(self.examined) if self.examined else "",
            "stacks": await self._stacks(),
            "log": end_of(logs.path(self.home, "gateway")),
            "output": self._output(),
        }

    def _output(self) -> str:
        """Nothing if it is that of an earlier gateway, which would mislead."""
        output = self.home.revived_output
        with suppress(OSError):
            if output.stat().st_mtime < self.home.runtime.stat().st_mtime:
                return ""
        return end_of(output)

    def _reason_for_absence(self) -> ProbeResult | None:
        """Why there may rightly be no gateway up."""
        if gateway_process.holder(self.home.lock, "restore"):
            return ProbeResult(None, "a restore is under way")
        if not (starting := gateway_process.holder(self.home.lock, "serve")):
            return None
        if self.is_stuck(starting):
            return ProbeResult(Level.DOWN, f"the gateway (pid {starting.pid}) is stuck in its start")
        return ProbeResult(None, "the gateway is starting or stopping")

    def _is_wanted(self) -> bool:
        with suppress(AndonError):  # the repair will tell what is wrong with the manager
            return not (service := installed(self.home)) or service.is_wanted()
        return True

    async def _examine(self, examined: psutil.Process, runtime: Json) -> ProbeResult:
        who, timeout_s = f"the gateway (pid {examined.pid})", self.settings.timeout_s
        status, began = gateway_process.status_of(examined), uptime_s()
        if status == psutil.STATUS_TRACING_STOP:
            return ProbeResult(None, f"{who} is held by a debugger")
        if status == psutil.STATUS_STOPPED:
            return ProbeResult(Level.DOWN, f"{who} hangs: a signal has stopped it")
        try:
            # Not through the client, to which silence, a closed port and a refusal are all one.
            async with asyncio.timeout(timeout_s):
                response = await self._http.get(f"{_url(runtime)}/health")
        except TimeoutError:
            if uptime_s() - began > 2 * timeout_s or self._is_starved(examined):
                return ProbeResult(None, "the machine slept, or is too busy to tell")
            return ProbeResult(Level.DOWN, f"{who} hangs: no answer within {timeout_s:g} s")
        except httpx.HTTPError:
            # Only a shutdown closes its port. One that never ends is told of, but it was the owner's wish.
            self._closed_at = self._closed_at or time.monotonic()
            if time.monotonic() - self._closed_at < self.settings.repair_timeout_s:
                return ProbeResult(None, "the gateway is stopping")
            return ProbeResult(Level.DOWN, f"{who} has closed its port, but does not end", repairable=False)
        self._cpu_s, self._closed_at = gateway_process.cpu_s(examined), None
        if not response.is_success:
            return ProbeResult(Level.DOWN, f"{who} answers /health with {response.status_code}")
        return ProbeResult(Level.HEALTHY, f"{who} answers")

    def _is_starved(self, examined: psutil.Process) -> bool:
        """Silence counts against a process that could run only when it has had the time to answer."""
        used_s = gateway_process.cpu_s(examined)
        if used_s - self._cpu_s < self.settings.timeout_s / 2 and gateway_process.is_runnable(examined):
            return True
        self._cpu_s = used_s
        return False

    async def _stacks(self) -> str:
        """Those of a crash are there already. To a process that has not offered them, the signal would be fatal."""
        file, hung = self.home.stacks, self.examined
        if hung and gateway_process.status_of(hung) != psutil.STATUS_STOPPED and gateway_process.has_open(hung, file):
            with suppress(psutil.Error, OSError):
                os.truncate(file, 0)
                hung.send_signal(signal.SIGUSR1)
                deadline, size = time.monotonic() + STACKS_S, 0
                while time.monotonic() < deadline and not 0 < size == file.stat().st_size:
                    size = file.stat().st_size
                    await asyncio.sleep(0.1)
        return end_of(file)


def _url(runtime: Json) -> str:
    return f"http://{runtime['api_host']}:{runtime['api_port']}"


def end_of(path: Path) -> str:
    """Whole lines only, since a secret that lost its start would no longer be known for one."""
    with suppress(OSError):
        text, is_cut = tail(path, TAIL_BYTES)
        return text.partition("\n")[2] if is_cut else text
    return ""


def _read(path: Path) -> Json | None:
    """A fault that passes is raised, or a gateway that has died would pass for one that was stopped."""
    try:
        match json.loads(path.read_bytes()):
            case {"pid": int(pid), "api_host": str(), "api_port": int()} as runtime if pid > 0:
                return dict(runtime)
    except (OSError, ValueError) as error:
        if is_passing(error):
            raise
    return None
