"""The gateway as the watchdog sees it: whether it should run, whether it answers, and what it left behind."""

import asyncio
import json
import os
import shutil
import signal
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
import psutil

from gateway import autostart, logs
from gateway.home import Home, read_secret, write_private
from gateway.watchdog import process, traces
from host.errors import AndonError
from host.faults import is_passing
from host.jobs.spool import tail
from host.uptime import uptime_s
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import Level, Reading
from memory.faults import is_full

Json = dict[str, Any]
LOOK_S = 0.5
STACKS_S = 3.0
TAIL_BYTES = 16_000
STOPPED = Reading(None, "the gateway is not running, and has not failed", retired=True)
STOPPED_AS_A_SERVICE = replace(STOPPED, summary="the gateway's service was stopped")


class Patient:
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

    async def probe(self) -> Reading:
        self.examined = None
        if self.home.restoring.exists():
            return Reading(None, "a restore is under way")
        if (runtime := _read(self.home.runtime)) and (found := self.recognise(runtime)):
            self.examined = found
            return await self._examine(found, runtime)
        self.process = None
        if absence := await asyncio.to_thread(self._excuse):
            return absence
        if _read(self.home.runtime) != runtime:  # it has just left, or come, in good order
            return Reading(None, "the gateway is starting or stopping")
        if not (last := runtime or self.fallen):
            return STOPPED
        if not await asyncio.to_thread(self._is_wanted):
            return STOPPED_AS_A_SERVICE
        if runtime:
            self.remember_fallen(runtime)
        return Reading(
            Level.DOWN, f"the gateway (pid {last['pid']}) has died", certain=True, hindered=is_full(self.home.root)
        )

    def recognise(self, runtime: Json) -> psutil.Process | None:
        """The process that runtime.json names, if it lives and is this home's gateway."""
        if self.process and self.process.pid == runtime["pid"] and process.status_of(self.process):
            return self.process
        self.process = process.holder(self.home.lock, "serve", runtime["pid"])
        if self.process:
            self._cpu_s, self._closed_at, self._unsaved_fallen = process.cpu_s(self.process), None, None
            with suppress(OSError):
                traces.fallen(self.home).unlink(missing_ok=True)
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
        return self._unsaved_fallen or _read(traces.fallen(self.home))

    def remember_fallen(self, runtime: Json | None = None) -> None:
        if (runtime := runtime or _read(self.home.runtime)) and runtime != self.fallen:
            try:
                write_private(traces.fallen(self.home), json.dumps(runtime))
            except OSError:
                self._unsaved_fallen = runtime
                with suppress(OSError):  # a second name takes no room, and outlasts this process
                    os.link(self.home.runtime, traces.fallen(self.home))

    async def ask(self, path: str) -> Json | None:
        """The running gateway's answer. If there is none, that is for its own check to report."""
        with suppress(httpx.HTTPError, TimeoutError, AndonError, ValueError):
            if (runtime := _read(self.home.runtime)) and self.recognise(runtime):
                token = {"Authorization": f"Bearer {read_secret(self.home.agent_token)}"}
                answer: Json = (await self._get(runtime, path, token)).raise_for_status().json()
                return answer
        return None

    async def rest(self, seconds: float) -> None:
        """Ends as soon as the process does."""
        watched, deadline = self.process, time.monotonic() + seconds
        while (left_s := deadline - time.monotonic()) > 0:
            if watched and not process.status_of(watched):
                return
            await asyncio.sleep(min(left_s, LOOK_S))

    async def evidence(self) -> dict[str, str]:
        load = " ".join(f"{figure:.1f}" for figure in os.getloadavg())
        free = f"{psutil.virtual_memory().available >> 20} MB of memory, {shutil.disk_usage(self.home.root).free >> 20}"
        return {
            "machine": f"load {load} on {os.cpu_count()} cores; free: {free} MB of disk",
            "process": process.describe(self.examined) if self.examined else "",
            "stacks": await self._stacks(),
            "log": self.log(),
            "output": self._output(),
        }

    def log(self) -> str:
        return end_of(logs.path(self.home, "gateway"))

    def _output(self) -> str:
        """Nothing if it is that of an earlier gateway, which would mislead."""
        output = traces.output(self.home)
        with suppress(OSError):
            if output.stat().st_mtime < self.home.runtime.stat().st_mtime:
                return ""
        return end_of(output)

    def _excuse(self) -> Reading | None:
        """Why there may rightly be no gateway up."""
        if process.holder(self.home.lock, "restore"):
            return Reading(None, "a restore is under way")
        if not (starting := process.holder(self.home.lock, "serve")):
            return None
        if self.is_stuck(starting):
            return Reading(Level.DOWN, f"the gateway (pid {starting.pid}) is stuck in its start")
        return Reading(None, "the gateway is starting or stopping")

    def _is_wanted(self) -> bool:
        with suppress(AndonError):  # the repair will tell what is wrong with the manager
            return not (service := autostart.installed(self.home)) or service.is_wanted()
        return True

    async def _examine(self, examined: psutil.Process, runtime: Json) -> Reading:
        who, timeout_s = f"the gateway (pid {examined.pid})", self.settings.timeout_s
        status, began = process.status_of(examined), uptime_s()
        if status == psutil.STATUS_TRACING_STOP:
            return Reading(None, f"{who} is held by a debugger")
        if status == psutil.STATUS_STOPPED:
            return Reading(Level.DOWN, f"{who} hangs: a signal has stopped it")
        try:
            response = await self._get(runtime, "/health")
        except TimeoutError:
            if uptime_s() - began > 2 * timeout_s or self._is_starved(examined):
                return Reading(None, "the machine slept, or is too busy to tell")
            return Reading(Level.DOWN, f"{who} hangs: no answer within {timeout_s:g} s")
        except httpx.HTTPError:
            # Only a shutdown closes its port. One that never ends is told of, but it was the owner's wish.
            self._closed_at = self._closed_at or time.monotonic()
            if time.monotonic() - self._closed_at < self.settings.repair_timeout_s:
                return Reading(None, "the gateway is stopping")
            return Reading(Level.DOWN, f"{who} has closed its port, but does not end", repairable=False)
        self._cpu_s, self._closed_at = process.cpu_s(examined), None
        if not response.is_success:
            return Reading(Level.DOWN, f"{who} answers /health with {response.status_code}")
        return Reading(Level.HEALTHY, f"{who} answers")

    def _is_starved(self, examined: psutil.Process) -> bool:
        """Silence counts against a process that could run only when it has had the time to answer."""
        used_s = process.cpu_s(examined)
        if used_s - self._cpu_s < self.settings.timeout_s / 2 and process.wants_a_core(examined):
            return True
        self._cpu_s = used_s
        return False

    async def _get(self, runtime: Json, path: str, headers: dict[str, str] | None = None) -> httpx.Response:
        async with asyncio.timeout(self.settings.timeout_s):
            return await self._http.get(f"http://{runtime['api_host']}:{runtime['api_port']}{path}", headers=headers)

    async def _stacks(self) -> str:
        """Those of a crash are there already. To a process that has not offered them, the signal would be fatal."""
        file, hung = traces.stacks(self.home), self.examined
        if hung and process.status_of(hung) != psutil.STATUS_STOPPED and process.has_open(hung, file):
            with suppress(psutil.Error, OSError):
                os.truncate(file, 0)
                hung.send_signal(signal.SIGUSR1)
                deadline, size = time.monotonic() + STACKS_S, 0
                while time.monotonic() < deadline and not 0 < size == file.stat().st_size:
                    size = file.stat().st_size
                    await asyncio.sleep(0.1)
        return end_of(file)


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
