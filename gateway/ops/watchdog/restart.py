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

from gateway import autostart
from gateway.watchdog import process, traces
from gateway.watchdog.patient import Patient, end_of
from host.errors import Unavailable

LOOK_S = 0.05
PORTS = ("api_port", "webhook_port", "mqtt_port")


async def revive(patient: Patient) -> None:
    """Return when a new gateway is up, or the need for one has passed."""
    home, timeout_s = patient.home, patient.settings.repair_timeout_s
    old = await asyncio.to_thread(process.holder, home.lock, "serve")
    if old and old != patient.examined and not patient.is_stuck(old):
        return  # the owner or a service manager has come first
    patient.remember_fallen()
    if not patient.fallen:
        return  # it has just come out of its hang, and obeyed its owner's signal
    if old:
        # A stuck loop handles no SIGTERM, and the gateway loses nothing by a kill.
        with suppress(psutil.Error):
            old.kill()
        if not await _until(lambda: not process.status_of(old), timeout_s):
            raise Unavailable(f"pid {old.pid} outlives SIGKILL; check the disk that holds {home.root}")
    if service := autostart.installed(home):
        await asyncio.to_thread(service.restart)
        return

    child = _spawn(patient)
    # Status 0 is that of one which came up, and which its owner has stopped already.
    if not await _until(lambda: patient.is_up() or child.poll() is not None, timeout_s):
        raise Unavailable(f"the new gateway (pid {child.pid}) is not up after {timeout_s:g} s")
    if child.poll() and not process.holder(home.lock, "serve"):
        last_words = end_of(traces.output(home)).strip().rpartition("\n")[2]
        raise Unavailable(f"the new gateway ended with status {child.returncode}: {last_words}")


async def _until(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(LOOK_S)
    return True


def _spawn(patient: Patient) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that it outlives the watchdog and the watchdog's terminal."""
    home, last = patient.home, patient.fallen or {}
    flags = [f"--{name.replace('_', '-')}={last[name]}" for name in PORTS if name in last]
    with ExitStack() as stack:
        output = subprocess.DEVNULL
        with suppress(OSError):  # a full disk is no reason not to try
            home.logs.mkdir(mode=0o700, exist_ok=True)
            output = os.open(traces.output(home), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
            stack.callback(os.close, output)
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "gateway", "serve", *flags],
                cwd=home.root,
                env=(patient.environment or dict(os.environ)) | {"GATEWAY_HOME": str(home.root)},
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
