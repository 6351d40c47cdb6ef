"""Tells systemd that the service is up, and then that it still is."""

import asyncio
import math
import os
import socket
from contextlib import suppress

from host.base.errors import Unavailable
from host.store.database import Store

# Taken on import, before any child or any copy of the environment is made: a job that inherited these would take
# itself for the service.
_ADDRESS = os.environ.pop("NOTIFY_SOCKET", "")
_PATIENCE_US = os.environ.pop("WATCHDOG_USEC", "")
os.environ.pop("WATCHDOG_PID", None)
REPORTS_PER_PATIENCE = 4


async def report_forever(store: Store) -> None:
    """Started once the listeners are up, and cancelled as the shutdown begins."""
    if not _ADDRESS:
        return
    _tell("READY=1")
    try:
        while True:
            await asyncio.sleep(int(_PATIENCE_US) / 1e6 / REPORTS_PER_PATIENCE if _PATIENCE_US else math.inf)
            with suppress(Unavailable):  # a full disk is an answer, and no restart would empty it
                await store.write(lambda _: None)
            _tell("WATCHDOG=1")
    finally:
        _tell("STOPPING=1")


def _tell(message: str) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):  # the next may get through
        sender.setblocking(False)
        sender.sendto(message.encode(), "\0" + _ADDRESS[1:] if _ADDRESS.startswith("@") else _ADDRESS)
