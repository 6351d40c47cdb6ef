"""state.db: one thread writes, committing all waiting operations together, while the event loop reads."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self, TypeVar
from weakref import WeakValueDictionary

from host.base.errors import Unavailable
from host.store.event_types import EventTypes
from host.store.migrations import MIGRATIONS
from host.store.sleepers import Sleepers
from host.store.sql import Reader, Tx
from host.store.unwritten import Unwritten
from host.store.writer import Commit, Write, Writer
from memory import faults, presence
from memory.database import UnusableDatabase, open_database

T = TypeVar("T")
LAST_EVENT = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)"
log = logging.getLogger(__name__)


class Store(Reader):
    """A read or a write that meets a fault of the file raises `Unavailable`, which names the cause."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        super().__init__(_open(path))
        self.path, self.clock = path, clock
        self.closing = False
        self.unwritten = Unwritten(self)
        self.wakeups = 0
        self._write_failure: str | None = None
        self._damage: str | None = None
        self._gathered: list[Write] = []
        self._newest: dict[str, int] = {}
        self._sleepers: Sleepers[()] = Sleepers()
        # A subject goes with the last who waits for it.
        self._by_subject: WeakValueDictionary[str, Sleepers[()]] = WeakValueDictionary()
        self.last_event: int = self.value(LAST_EVENT)
        self._opened_at = self.last_event
        # The clock is looked up at each use, as it may be replaced.
        self._writer = Writer(path, _open(path), lambda: self.clock(), self.last_event)  # noqa: PLW0108
        # Each runs first in every commit, and is undone with it. One that raises is logged and left out.
        self.before_each_commit: list[Callable[[Tx], None]] = self._writer.first_steps

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        self._writer.start(lambda commit: loop.call_soon_threadsafe(self._settle, commit))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._hand_over()
        await asyncio.to_thread(self._writer.finish)
        self._connection.close()

    @property
    def failure(self) -> str | None:
        """Why the records may be behind the truth. `sleep_until` wakes when it changes.

        Damage stays. Any other fault ends by itself, as soon as the disk takes a write again.
        """
        return self._damage or self._write_failure

    def note_damage(self, damage: str) -> None:
        self._note(self._write_failure, damage)

    async def write(self, operation: Callable[[Tx], T]) -> T:
        """Run an operation on the writer thread, and return its result once that is on disk."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        if not self._gathered:
            loop.call_soon(self._hand_over)
        self._gathered.append(Write(operation, future))
        return await future

    def newest(self, types: EventTypes | None = None, ignoring: EventTypes = ()) -> int:
        """An id that no event of these types is past. It rises with each that comes, and only then."""
        wanted = (
            self._newest.get(name, 0) for name in (self._newest if types is None else types) if name not in ignoring
        )
        return max(self._opened_at, max(wanted, default=0))

    async def sleep_until(self, has_news: Callable[[], bool], timeout_s: float | None = None) -> None:
        """`has_news` is called after each commit that logs an event, which is far cheaper than waking a task."""
        if not (self.closing or has_news()):
            await self._sleepers.sleep(lambda: self.closing or has_news(), timeout_s)

    async def wait_past(
        self,
        event_id: int,
        timeout_s: float | None = None,
        *,
        types: EventTypes | None = None,
        ignoring: EventTypes = (),
    ) -> None:
        """Return when the log holds such an event after the given one, or when the time is up."""
        wakeups = self.wakeups
        await self.sleep_until(lambda: self.newest(types, ignoring) > event_id or self.wakeups != wakeups, timeout_s)

    async def wait_for_subject(self, subject: str, timeout_s: float | None = None) -> None:
        """Return at the next event about this subject, or when the time is up. Other events cost it nothing."""
        if not self.closing:
            await self._by_subject.setdefault(subject, Sleepers()).sleep(lambda: True, timeout_s)

    async def wait_until(
        self, read: Callable[[], T], settled: Callable[[T], bool], timeout_s: float, *, subject: str | None = None
    ) -> T:
        """Read again after each event, until the value has settled or the time is up.

        A wait that a client can start names its `subject`, or each of a thousand would read after every event.
        """
        deadline = time.monotonic() + timeout_s
        while True:
            last_event, value, left_s = self.last_event, read(), deadline - time.monotonic()
            if settled(value) or left_s <= 0 or self.closing:
                return value
            if subject is None:
                await self.wait_past(last_event, left_s)
            else:
                await self.wait_for_subject(subject, left_s)

    def wake_readers(self) -> None:
        """End every wait for an event, because what readers see may have changed without one."""
        self.wakeups += 1
        self._wake(self._by_subject)

    def release_waiters(self) -> None:
        """End every wait, now and from now on, so that long polls and streams do not hold up a shutdown."""
        self.closing = True
        self._wake(self._by_subject)

    def _rows(self, sql: str, parameters: Sequence[object]) -> list[sqlite3.Row]:
        try:
            return super()._rows(sql, parameters)
        except sqlite3.Error as error:
            if not faults.is_of_the_file(error):
                raise
            problem = faults.explain(self.path, error, "read")
            if faults.is_damage(error):
                self.note_damage(problem)
            raise Unavailable(problem) from error

    def _wake(self, subjects: Iterable[str] = ()) -> None:
        for subject in subjects:
            if sleepers := self._by_subject.get(subject):
                sleepers.wake()
        self._sleepers.wake()

    def _hand_over(self) -> None:
        """Once in a turn of the loop: a writer that began at the first would fight for the GIL with all the rest."""
        gathered, self._gathered = self._gathered, []
        self._writer.submit(gathered)

    def _note(self, write_failure: str | None, damage: str | None) -> None:
        before = self.failure
        self._write_failure, self._damage = write_failure, self._damage or damage
        if self.failure != before:
            log.warning("%s", self.failure or f"{self.path} can be written again")
            self._wake()

    def _settle(self, commit: Commit) -> None:
        self._note(commit.failure, commit.damage)
        if commit.logged:
            self.last_event = commit.logged[-1][0]
            self._newest |= {event_type: event_id for event_id, event_type, _ in commit.logged}
            self._wake({subject for _, _, subject in commit.logged})
        for write in commit.group:
            if write.future.cancelled():
                continue
            if write.error:
                write.future.set_exception(_for_a_future(write.error))
            else:
                write.future.set_result(write.result)


def _open(path: Path) -> sqlite3.Connection:
    """With all the files that it will need, so that a later want of descriptors cannot stop it."""
    try:
        if not (path.exists() or presence.was_made(path)):
            path.touch(mode=0o600)  # it holds the nodes' keys
        connection = open_database(path, MIGRATIONS)
    except OSError as error:
        raise Unavailable(faults.explain(path, error, "open")) from error
    except UnusableDatabase as error:
        raise Unavailable(str(error)) from error
    # A sort, and the copies of pages that each operation's savepoint keeps, would else spill to a file.
    connection.execute("PRAGMA temp_store = MEMORY")
    return connection


def _for_a_future(error: BaseException) -> Exception:
    """A future refuses a StopIteration, and a SystemExit would end the event loop."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    wrapped = RuntimeError(f"an operation raised {error!r}")
    wrapped.__cause__ = error
    return wrapped
