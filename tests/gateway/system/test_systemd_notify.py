"""What systemd's socket is told. tests/systemd has the real manager."""

import asyncio
import resource
import socket
import threading
import uuid
from contextlib import suppress

import pytest

from gateway.system import systemd_notify
from host.base.errors import Unavailable
from host.store.database import Store
from tests.support.logged_events import blank_event


@pytest.fixture
async def manager(tmp_path, monkeypatch):
    """A store that is being reported on, and the socket that hears of it."""
    address = f"andon-test-{uuid.uuid4()}"
    monkeypatch.setattr(systemd_notify, "_ADDRESS", f"@{address}")
    monkeypatch.setattr(systemd_notify, "_PATIENCE_US", "20000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{address}")
        listener.setblocking(False)
        async with Store(tmp_path / "state.db") as store:
            reporting = asyncio.create_task(systemd_notify.report_forever(store))
            assert await hear(listener) == b"READY=1"
            yield store, listener
            drain(listener)
            reporting.cancel()
            assert await hear(listener) == b"STOPPING=1"


def hear(listener):
    return asyncio.get_running_loop().sock_recv(listener, 100)


def drain(listener):
    heard = []
    with suppress(BlockingIOError):
        while True:
            heard.append(listener.recv(100))
    return heard


async def test_the_watchdog_is_not_fed_while_the_writer_hangs(manager):
    store, listener = manager
    assert await hear(listener) == b"WATCHDOG=1"
    entered, released = threading.Event(), threading.Event()
    hanging = asyncio.create_task(store.write(lambda tx: (entered.set(), released.wait())))
    try:
        await asyncio.to_thread(entered.wait)
        drain(listener)
        await asyncio.sleep(0.1)  # twenty reports' time; one may have been on its way
        assert len(drain(listener)) <= 1
    finally:
        released.set()
    await hanging
    assert await hear(listener) == b"WATCHDOG=1"


async def test_a_full_disk_is_no_hang_and_is_not_taken_for_mended(manager):
    store, listener = manager
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(Unavailable):
            await store.write(lambda tx: tx.emit(blank_event("a", "b")))
        drain(listener)
        heard, failure = [await hear(listener) for _ in range(3)], store.failure
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (heard, "has room" in str(failure)) == ([b"WATCHDOG=1"] * 3, True)
    while store.failure:
        await hear(listener)
