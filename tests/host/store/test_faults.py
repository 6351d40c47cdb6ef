"""What the store says and does when its file, or the machine, is in trouble."""

import asyncio
import os
import resource
import sqlite3
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest

from hil.faults.databases import zero_page_of
from host.base.errors import Unavailable
from host.store.database import Store
from tests.support.logged_events import blank_event

PATIENCE_S = 60


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def emit(tx):
    tx.emit(blank_event("changed", "x"))


async def mended(store):
    await store.sleep_until(lambda: not store.failure, PATIENCE_S)
    return not store.failure


@contextmanager
def lowered(limit, value):
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(limit, before)


@contextmanager
def out_of_files():
    with lowered(resource.RLIMIT_NOFILE, 256), ExitStack() as opened:
        with suppress(OSError):
            while True:
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        yield


async def test_failure_outlasts_an_empty_commit_and_ends_by_itself(path):
    async with Store(path) as store:
        noticed = asyncio.create_task(store.sleep_until(lambda: bool(store.failure)))
        with lowered(resource.RLIMIT_FSIZE, 0):
            with pytest.raises(Unavailable):
                await store.write(emit)
            await store.write(lambda tx: tx.run("DELETE FROM switches WHERE active"))
            failure = store.failure
        assert "I/O error" in str(failure)
        await asyncio.wait_for(noticed, PATIENCE_S)
        assert await mended(store)


async def test_a_lock_is_named_and_passes(path, monkeypatch):
    monkeypatch.setattr("memory.database.BUSY_TIMEOUT_S", 0.05)
    async with Store(path) as store:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Unavailable, match="another program keeps it locked"):
                await store.write(emit)
        assert await mended(store)


async def test_a_read_only_file_is_named(path):
    async with Store(path) as store:
        await store.write(lambda tx: tx.run("PRAGMA query_only = ON"))  # permissions do not bind root
        with pytest.raises(Unavailable, match="read-only"):
            await store.write(emit)


async def test_an_open_store_needs_no_more_files_and_another_names_the_want(path):
    async with Store(path) as store:
        with out_of_files():
            await store.write(emit)
            assert store.value("SELECT count(*) FROM events") == 1
            with pytest.raises(Unavailable, match="too many files are open"):
                Store(path)


@pytest.mark.parametrize("first", ["read", "write"])
async def test_damage_is_named_with_the_way_back_and_no_later_write_hides_it(path, first):
    async with Store(path):
        pass
    zero_page_of(path, "switches")
    async with Store(path) as store:
        with pytest.raises(Unavailable, match=r"state\.db is damaged.*gateway restore"):
            if first == "read":
                store.all("SELECT * FROM switches")
            await store.write(lambda tx: tx.insert("switches", {"name": "a", "active": 1}))
        await store.write(emit)
        assert "is damaged" in store.failure


@pytest.mark.parametrize("error", [ValueError, StopIteration, SystemExit, asyncio.CancelledError])
async def test_no_exception_ends_the_writer(path, error):
    def fail(tx):
        emit(tx)
        raise error

    async with Store(path) as store, asyncio.timeout(PATIENCE_S):
        store.before_each_commit.append(fail)
        with pytest.raises((ValueError, RuntimeError)):
            await store.write(fail)
        await store.write(emit)
        assert (store.value("SELECT count(*) FROM events"), store.failure) == (1, None)


async def test_nothing_is_acknowledged_into_a_file_that_was_moved_away(path):
    async with Store(path) as store:
        aside = path.rename(path.with_name("aside"))
        with pytest.raises(Unavailable, match=r"state\.db is missing"):
            await store.write(emit)
        aside.rename(path)
        assert await mended(store)
