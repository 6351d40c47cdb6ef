"""What a wait costs those who do not wait."""

import asyncio

import pytest

from host.store.database import Store
from host.store.sleepers import SharedPoll
from tests.support.logged_events import blank_event


async def test_a_wait_on_a_subject_reads_again_only_for_that_subject(tmp_path):
    async with Store(tmp_path / "state.db") as store:
        reads = []

        def read():
            reads.append(store.value("SELECT count(*) FROM events WHERE subject = 'mine'"))
            return reads[-1]

        waiting = asyncio.create_task(store.wait_until(read, bool, 60, subject="mine"))
        for _ in range(20):
            await store.write(lambda tx: tx.emit(blank_event("changed", "other")))
        await store.write(lambda tx: [tx.emit(blank_event("changed", subject)) for subject in ("mine", "other")])
        assert (await waiting, reads) == (1, [0, 1])


async def test_a_shutdown_ends_a_wait_on_a_subject(tmp_path):
    async with Store(tmp_path / "state.db") as store:
        waiting = asyncio.create_task(store.wait_for_subject("mine"))
        await asyncio.sleep(0)
        assert not waiting.done()
        store.release_waiters()
        await asyncio.wait_for(waiting, 60)


async def test_one_look_serves_all_who_wait_and_its_error_reaches_them():
    looks = []

    async def look():
        looks.append(1)
        if len(looks) > 3:
            raise OSError("gone")
        return len(looks)

    poll = SharedPoll(look, 0.01)
    await asyncio.gather(*(poll.until(lambda count: count == 3, 60) for _ in range(1000)))
    assert len(looks) == 3
    with pytest.raises(OSError, match="gone"):
        await poll.until(lambda _: False, 60)


async def test_reports_make_a_wait_on_an_ask_read_nothing(desk, monkeypatch):
    ask, reads, get = await desk.ask(), [], desk.asks.get
    monkeypatch.setattr(desk.asks, "get", lambda *given: reads.append(1) or get(*given))
    waiting = asyncio.create_task(desk.asks.wait(ask.id, 600))
    for state in ("working", "idle") * 10:
        await desk.report(state, "other")
    waiting.cancel()
    assert len(reads) == 1
