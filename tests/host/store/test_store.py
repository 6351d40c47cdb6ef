"""Commits, migrations, the outbox and retention, on a real file."""

import asyncio
import sqlite3
import threading
from contextlib import asynccontextmanager, closing

import pytest

from host.base.errors import Invalid, Unavailable
from host.housekeeping import DAY_S, Retention, prune
from host.store import events
from host.store.database import Store
from host.store.migrations import MIGRATIONS
from memory.database import UnusableDatabase, migrate
from tests.support.logged_events import blank_event


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def change(name, then=lambda tx: None):
    def operation(tx):
        tx.insert("switches", {"name": name, "active": 1})
        tx.emit(blank_event("changed", name))
        then(tx)
        return name

    return operation


def refuse(_):
    raise Invalid("no")


def kept(store):
    """The changes, and the events."""
    queries = ("SELECT name FROM switches ORDER BY rowid", "SELECT subject AS name FROM events ORDER BY id")
    return ["".join(row["name"] for row in store.all(query)) for query in queries]


async def as_one_group(store, *operations):
    """Queues them while the writer is held up."""
    holding, go = threading.Event(), threading.Event()
    first = asyncio.create_task(store.write(lambda _: (holding.set(), go.wait(60))))
    await asyncio.to_thread(holding.wait, 60)
    results = asyncio.gather(*map(store.write, operations), return_exceptions=True)
    await asyncio.sleep(0)
    go.set()
    await first
    return await results


@asynccontextmanager
async def outbox(store, deliver):
    task = asyncio.create_task(events.run_outbox(store, "chat", ["changed"], deliver))
    yield
    task.cancel()
    await asyncio.wait([task])


async def take(queue, count):
    return "".join([await asyncio.wait_for(queue.get(), 30) for _ in range(count)])


async def test_failing_operation_leaves_neither_change_nor_event_and_spares_its_group(path):
    async with Store(path) as store:
        meanwhile = []
        last = change("c", lambda _: meanwhile.extend(kept(store)))
        a, b, c = await as_one_group(store, change("a"), change("b", refuse), last)
        assert (a, type(b), c) == ("a", Invalid, "c")
        assert meanwhile == ["", ""], "nothing shows before the group's one commit"
    async with Store(path) as store:
        assert (kept(store), store.last_event) == (["ac", "ac"], 2)


async def test_full_disk_acknowledges_nothing_that_it_lost_and_recovers(path):
    def overflow(tx):
        tx.emit(blank_event("changed", "x" * 1_000_000))

    async with Store(path) as store:
        await store.write(lambda tx: tx.all("PRAGMA max_page_count = 60"))
        a, b = await as_one_group(store, change("a"), change("b", overflow))
        assert isinstance(b, Unavailable)
        assert "disk has room" in store.failure
        saved = "a" if a == "a" else ""
        await store.write(change("c"))
        assert (kept(store), store.failure) == ([f"{saved}c"] * 2, None)


def test_newer_database_is_refused_untouched(path):
    migrate(path, [*MIGRATIONS, "CREATE TABLE future (x);"])
    before = path.read_bytes()
    with pytest.raises(Unavailable, match="upgrade Andon"):
        Store(path)
    assert path.read_bytes() == before


def test_migration_keeps_data_and_applies_whole_or_not_at_all(path):
    first, second = "CREATE TABLE a (x);\nINSERT INTO a VALUES (7);", "ALTER TABLE a ADD y;\n"
    migrate(path, [first])
    with pytest.raises(UnusableDatabase):
        migrate(path, [first, second + "NONSENSE;"])
    migrate(path, [first, second])
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT * FROM a").fetchall() == [(7, None)]


async def test_outbox_resumes_with_the_delivery_that_a_restart_cut_short(path):
    received = asyncio.Queue()

    async def hang_on_b(event):
        await received.put(event.subject)
        if event.subject == "b":
            await asyncio.Event().wait()

    async with Store(path) as store, outbox(store, hang_on_b):
        await store.write(lambda tx: tx.emit(blank_event("unwanted", "x")))
        for name in "abc":
            await store.write(change(name))
        assert await take(received, 2) == "ab"
    async with Store(path) as store, outbox(store, lambda event: received.put(event.subject)):
        assert await take(received, 2) == "bc"


async def test_outbox_retries_a_failed_delivery_before_any_later_one(path):
    received, failures = asyncio.Queue(), [OSError("down")]

    async def fail_once(event):
        await received.put(event.subject)
        if failures:
            raise failures.pop()

    async with Store(path) as store, outbox(store, fail_once):
        for name in "ab":
            await store.write(change(name))
        assert await take(received, 3) == "aab"


async def test_follower_misses_nothing_between_a_long_replay_and_new_events(path):
    count = 2 * events.BATCH + 1
    async with Store(path) as store:
        await store.write(lambda tx: [tx.emit(blank_event("old", "")) for _ in range(count)])
        seen = []
        async for event in events.follow(store, 0):
            seen.append(event.id)
            if event.type == "changed":
                break
            if event.id == 1:
                await store.write(change("a"))
    assert seen == list(range(1, count + 2))


async def test_follower_of_one_type_misses_none_of_it_and_passes_over_most_others(path):
    rare = {1, events.BATCH + 1, events.MAX_SCAN, events.MAX_SCAN + 1, 2 * events.MAX_SCAN + 7}
    async with Store(path) as store:
        await store.write(
            lambda tx: [tx.emit(blank_event("rare" if n + 1 in rare else "old", "")) for n in range(max(rare))]
        )
        seen = set()
        async for event in events.follow(store, 0, ["rare"]):
            seen.add(event.id)
            if event.id == max(rare):
                break
    assert seen == rare | set(range(events.BATCH, max(rare), events.BATCH))


async def test_retention_spares_recent_and_undelivered_events(desk):
    store = desk.store
    for name in "abc":
        await store.write(change(name))
    await store.write(lambda tx: tx.run("INSERT INTO cursors VALUES ('chat', 1)"))
    desk.clock.ahead_s = 31 * DAY_S
    await store.write(change("d"))
    await store.write(lambda tx: prune(tx, Retention()))
    assert kept(store)[1] == "bcd"
    await store.write(lambda tx: tx.run("UPDATE cursors SET position = 4"))
    await store.write(lambda tx: prune(tx, Retention()))
    assert kept(store)[1] == "d"


async def test_a_wait_ends_only_for_the_events_that_it_names(path):
    async with Store(path) as store:
        named = asyncio.create_task(store.wait_past(0, types=["wanted"]))
        others = asyncio.create_task(store.wait_past(0, ignoring=["changed"]))
        await store.write(change("a"))
        await store.write(change("b"))
        assert not named.done()
        assert not others.done()

        await store.write(lambda tx: tx.emit(blank_event("wanted", "")))
        await asyncio.gather(named, others)
        assert (store.newest(["changed"]), store.newest(["wanted"])) == (2, 3)


async def test_what_was_logged_before_a_restart_counts_as_news_of_any_type(path):
    async with Store(path) as store:
        await store.write(change("a"))
    async with Store(path) as store:
        await store.wait_past(0, types=["changed"])
        assert store.newest(["changed"]) == store.last_event == 1
