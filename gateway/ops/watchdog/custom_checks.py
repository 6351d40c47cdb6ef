"""The checks in `[watchdog.checks]`: a command that must exit with 0, or an address that must answer."""

import asyncio
import os
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryFile
from typing import IO

import httpx

from host.base.errors import Unavailable
from host.watchdog.check import Check, Repair
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import Level, ProbeResult

LOOK_S = 0.02
MAX_OUTPUT_BYTES = 16 * 1024 * 1024
TAIL_BYTES = 16_000


async def _run(words: Sequence[str], timeout_s: float, cwd: Path, env: Mapping[str, str]) -> tuple[str | None, str]:
    """Return how the command failed, if it did, and the end of its output."""
    command = [os.path.expanduser(words[0]), *words[1:]]
    try:
        # Not a pipe, which a daemon that a repair starts would keep open, or die of.
        with TemporaryFile() as output:
            program = Popen(  # noqa: ASYNC220 - polled, since its output's size is watched too
                command, cwd=cwd, env=env, stdin=DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
            failure = await _await_end(program, output, timeout_s)
            is_cut = output.seek(max(0, os.fstat(output.fileno()).st_size - TAIL_BYTES))
            text = output.read(TAIL_BYTES).decode(errors="replace")
    except OSError as error:
        return f"cannot run {words[0]} ({error.strerror}); correct it in gateway.toml", ""
    text = text.partition("\n")[2] if is_cut else text
    last_words = text.strip().rpartition("\n")[2]
    return failure and (f"{failure}: {last_words}" if last_words else failure), text


async def _await_end(program: Popen[bytes], output: IO[bytes], timeout_s: float) -> str | None:
    deadline = time.monotonic() + timeout_s
    try:
        while (status := program.poll()) is None:
            if time.monotonic() > deadline:
                return f"it did not end within {timeout_s:g} s"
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

    async def probe() -> ProbeResult:
        if own.command:
            failure, output = await _run(own.command, timeout_s, cwd, environment)
        else:
            failure, output = await _fetch(http, own.url or "", timeout_s), ""
        if failure:
            return ProbeResult(Level(own.level), f"{name}: {failure}", output=output)
        return ProbeResult(Level.HEALTHY, f"{name} passes")

    async def repair() -> None:
        failure, _ = await _run(own.repair or (), settings.repair_timeout_s, cwd, environment)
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
