"""The checks in `[watchdog.checks]`: a command that must exit with 0, or an address that must answer."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import httpx

from host.errors import Unavailable
from host.watchdog.check import Check, Repair
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import Level, Reading

LOOK_S = 0.02
MAX_OUTPUT_BYTES = 16 * 1024 * 1024
TAIL_BYTES = 16_000


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    cwd: Path
    environment: Mapping[str, str]
    timeout_s: float

    async def run(self) -> tuple[str | None, str]:
        """Return how it failed, if it did, and the end of its output."""
        try:
            # Not a pipe, which a daemon that a repair starts would keep open, or die of.
            with TemporaryFile() as output:
                failure = await self._see_through(output)
                is_cut = output.seek(max(0, os.fstat(output.fileno()).st_size - TAIL_BYTES))
                text = output.read(TAIL_BYTES).decode(errors="replace")
        except OSError as error:
            return f"cannot run {self.words[0]} ({error.strerror}); correct it in gateway.toml", ""
        text = text.partition("\n")[2] if is_cut else text
        last_words = text.strip().rpartition("\n")[2]
        return failure and (f"{failure}: {last_words}" if last_words else failure), text

    async def _see_through(self, output: IO[bytes]) -> str | None:
        program = subprocess.Popen(  # noqa: ASYNC220 - polled, since its output's size is watched too
            [os.path.expanduser(self.words[0]), *self.words[1:]],
            cwd=self.cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        deadline = time.monotonic() + self.timeout_s
        try:
            while (status := program.poll()) is None:
                if time.monotonic() > deadline:
                    return f"it did not end within {self.timeout_s:g} s"
                if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    return f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB"
                await asyncio.sleep(LOOK_S)
        finally:
            if program.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(program.pid, signal.SIGKILL)
                await asyncio.to_thread(program.wait)
        return f"signal {-status} ended it" if status < 0 else f"it exited with code {status}" if status else None


def build(
    name: str, settings: WatchdogSettings, cwd: Path, http: httpx.AsyncClient, environment: Mapping[str, str]
) -> Check:
    own = settings.checks[name]
    timeout_s = own.timeout_s or settings.timeout_s

    async def probe() -> Reading:
        if own.command:
            failure, output = await Command(own.command, cwd, environment, timeout_s).run()
        else:
            failure, output = await _fetch(http, own.url or "", timeout_s), ""
        if failure:
            return Reading(Level(own.level), f"{name}: {failure}", output=output)
        return Reading(Level.HEALTHY, f"{name} passes")

    async def repair() -> None:
        failure, _ = await Command(own.repair or (), cwd, environment, settings.repair_timeout_s).run()
        if failure:
            raise Unavailable(failure)

    # Only the program is named, since its arguments may hold a secret.
    return Check(
        name, probe, settings.failures, timeout_s, Repair(f"run {own.repair[0]}", repair) if own.repair else None
    )


async def _fetch(http: httpx.AsyncClient, url: str, timeout_s: float) -> str | None:
    try:
        async with asyncio.timeout(timeout_s), http.stream("GET", url) as response:
            return f"it answers {response.status_code}" if response.is_error else None
    except TimeoutError:
        return f"no answer within {timeout_s:g} s"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"no answer ({error or type(error).__name__})"
