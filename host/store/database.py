"""state.db: one thread writes, committing all waiting operations together, while the event loop reads."""

import asyncio
import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from host.errors import Unavailable
from host.store.migrations import MIGRATIONS
from host.store.sql import Reader, Tx
from memory.database import UnusableDatabase, connect, migrate

T = TypeVar("T")
MAX_GROUP = 256
LAST_EVENT = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)"
NEWEST_BY_TYPE = "SELECT type, max(id) FROM events WHERE id > ? GROUP BY type"


@dataclass
class _Write:
    operation: Callable[[Tx], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class Store(Reader):
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        if not path.exists():
            path.touch(mode=0o600)  # it holds the nodes' keys
        try:
            migrate(path, MIGRATIONS)
        except UnusableDatabase as error:
            raise Unavailable(str(error)) from error
        super().__init__(connect(path))
        self.clock = clock
        self.last_event: int = self.value(LAST_EVENT)
        self.failure: str | None = None
        self.closing = False
        # Each runs first in every commit, and is undone with it.
        self.before_each_commit: list[Callable[[Tx], None]] = []
        self._path = path
        self._writes: queue.SimpleQueue[list[_Write] | None] = queue.SimpleQueue()
        self._gathered: list[_Write] = []
        self._opened_at = self._written = self.last_event
        self._newest: dict[str, int] = {}
        self._sleepers: dict[asyncio.Future[None], Callable[[], bool]] = {}

    async def __aenter__(self) -> Self:
        self._writer = threading.Thread(target=self._write_forever, args=(asyncio.get_running_loop(),), daemon=True)
        self._writer.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._hand_over()
        self._writes.put(None)
        await asyncio.to_thread(self._writer.join)
        self._connection.close()

    async def write(self, operation: Callable[[Tx], T]) -> T:
        """Run an operation on the writer thread, and return its result once that is on disk."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        if not self._gathered:
            loop.call_soon(self._hand_over)
        self._gathered.append(_Write(operation, future))
        return await future

    def newest(self, types: Collection[str] | None = None, ignoring: Collection[str] = ()) -> int:
        """An id that no event of these types is past. It rises with each that comes, and only then."""
        wanted = (
            self._newest.get(name, 0) for name in (self._newest if types is None else types) if name not in ignoring
        )
        return max(self._opened_at, max(wanted, default=0))

    async def sleep_until(self, has_news: Callable[[], bool], timeout_s: float | None = None) -> None:
        """`has_news` is called after each commit that logs an event, which is far cheaper than waking a task."""
        if self.closing or has_news():
            return
        woken = asyncio.get_running_loop().create_future()
        self._sleepers[woken] = has_news
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await woken
        finally:
            del self._sleepers[woken]

    async def wait_past(
        self,
        event_id: int,
        timeout_s: float | None = None,
        *,
        types: Collection[str] | None = None,
        ignoring: Collection[str] = (),
    ) -> None:
        """Return when the log holds such an event after the given one, or when the time is up."""
        await self.sleep_until(lambda: self.newest(types, ignoring) > event_id, timeout_s)

    async def wait_until(self, read: Callable[[], T], settled: Callable[[T], bool], timeout_s: float) -> T:
        """Read again after each event, until the value has settled or the time is up."""
        deadline = time.monotonic() + timeout_s
        while True:
            seen, value, left_s = self.last_event, read(), deadline - time.monotonic()
            if settled(value) or left_s <= 0 or self.closing:
                return value
            await self.wait_past(seen, left_s)

    def release_waiters(self) -> None:
        """End every wait, now and from now on, so that long polls and streams do not hold up a shutdown."""
        self.closing = True
        self._wake()

    def _wake(self) -> None:
        for woken, has_news in self._sleepers.items():
            if not woken.done() and (self.closing or has_news()):
                woken.set_result(None)

    def _hand_over(self) -> None:
        """Once in a turn of the loop: a writer that began at the first would fight for the GIL with all the rest."""
        gathered, self._gathered = self._gathered, []
        for start in range(0, len(gathered), MAX_GROUP):
            self._writes.put(gathered[start : start + MAX_GROUP])

    def _write_forever(self, loop: asyncio.AbstractEventLoop) -> None:
        connection = connect(self._path)
        # Each operation's savepoint keeps a copy of the pages that it changes, which would else spill to a file.
        connection.execute("PRAGMA temp_store = MEMORY")
        stopping = False
        while not stopping:
            taken = [self._writes.get()]
            while sum(len(writes or ()) for writes in taken) < MAX_GROUP and not self._writes.empty():
                taken.append(self._writes.get())
            group = [write for writes in taken if writes for write in writes]
            stopping = None in taken
            loop.call_soon_threadsafe(self._settle, group, self._commit(connection, group))
        connection.close()

    def _commit(self, connection: sqlite3.Connection, group: list[_Write]) -> dict[str, int]:
        """Return the id of the newest event of each type that the group logged."""
        try:
            connection.execute("BEGIN IMMEDIATE")
            for step in self.before_each_commit:
                step(Tx(connection, self.clock()))
            for write in group:
                connection.execute("SAVEPOINT operation")
                try:
                    write.result = write.operation(Tx(connection, self.clock()))
                except Exception as error:
                    if not connection.in_transaction:  # a full disk undoes the whole group
                        raise
                    write.error = error
                    connection.execute("ROLLBACK TO operation")
                connection.execute("RELEASE operation")
            logged = dict(map(tuple, connection.execute(NEWEST_BY_TYPE, [self._written])))
            connection.execute("COMMIT")
        except sqlite3.Error as error:
            connection.rollback()
            self.failure = f"cannot write {self._path} ({error}); check that its disk has room"
            for write in group:
                write.error = Unavailable(self.failure)
            return {}
        self.failure, self._written = None, max(logged.values(), default=self._written)
        return logged

    def _settle(self, group: list[_Write], logged: dict[str, int]) -> None:
        if logged:
            self.last_event = max(logged.values())
            self._newest |= logged
            self._wake()
        for write in group:
            if write.future.cancelled():
                continue
            if write.error:
                write.future.set_exception(write.error)
            else:
                write.future.set_result(write.result)
