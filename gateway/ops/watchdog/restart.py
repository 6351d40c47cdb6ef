"""Ends what is left of a gateway, and starts a new one in its place."""

import asyncio
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

import psutil

from gateway.ops.service import installed
from gateway.ops.watchdog import gateway_process
from gateway.ops.watchdog.gateway_check import WatchedGateway, end_of
from host.base.errors import Unavailable

LOOK_S = 0.05
PORTS = ("api_port", "webhook_port", "mqtt_port")


async def restart_gateway(watched: WatchedGateway) -> None:
    """Return when a new gateway is up, or the need for one has passed."""
    home, timeout_s = watched.home, watched.settings.repair_timeout_s
    old = await asyncio.to_thread(gateway_process.holder, home.lock, "serve")
    if old and old != watched.examined and not watched.is_stuck(old):
        return  # the owner or a service manager has come first
    watched.remember_fallen()
    if not watched.fallen:
        return  # it has just come out of its hang, and obeyed its owner's signal
    if old:
        # A stuck loop handles no SIGTERM, and the gateway loses nothing by a kill.
        with suppress(psutil.Error):
            old.kill()
        if not await _until(lambda: not gateway_process.status_of(old), timeout_s):
            raise Unavailable(f"pid {old.pid} outlives SIGKILL; check the disk that holds {home.root}")
    if service := installed(home):
        await asyncio.to_thread(service.restart)
        return

    child = _spawn(watched)
    # Status 0 is that of one which came up, and which its owner has stopped already.
    if not await _until(lambda: watched.is_up() or child.poll() is not None, timeout_s):
        raise Unavailable(f"the new gateway (pid {child.pid}) is not up after {timeout_s:g} s")
    if child.poll() and not gateway_process.holder(home.lock, "serve"):
        last_words = end_of(home.revived_output).strip().rpartition("\n")[2]
        raise Unavailable(f"the new gateway ended with status {child.returncode}: {last_words}")


async def _until(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(LOOK_S)
    return True


def _spawn(watched: WatchedGateway) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that it outlives the watchdog and the watchdog's terminal."""
    home, last = watched.home, watched.fallen or {}
    flags = [f"--{name.replace('_', '-')}={last[name]}" for name in PORTS if name in last]
    with ExitStack() as stack:
        output = subprocess.DEVNULL
        with suppress(OSError):  # a full disk is no reason not to try
            home.logs.mkdir(mode=0o700, exist_ok=True)
            output = os.open(home.revived_output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
            stack.callback(os.close, output)
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "gateway", "serve", *flags],
                cwd=home.root,
                env=(watched.environment or dict(os.environ)) | {"GATEWAY_HOME": str(home.root)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(
                f"cannot run {sys.executable} ({error.strerror}); start `gateway serve` yourself"
            ) from None
    threading.Thread(target=child.wait, daemon=True).start()  # else it would end as a zombie
    return child
