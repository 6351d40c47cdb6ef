"""The thread that writes state.db: it commits all waiting operations together, and knows if the disk takes them."""

import asyncio
import logging
import os
import queue
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from host.base.errors import Unavailable
from host.store.sql import Tx
from memory import faults, presence

MAX_GROUP = 256
RETRY_S = 0.5
PROBE = "UPDATE write_probe SET padding = randomblob(length(padding))"
LOGGED_SINCE = "SELECT id, type, subject FROM events WHERE id > ? ORDER BY id"
log = logging.getLogger(__name__)

Step = Callable[[Tx], Any]


@dataclass
class Write:
    operation: Step
    future: asyncio.Future[Any]
    result: Any = None
    error: BaseException | None = None


@dataclass(frozen=True)
class Commit:
    """How a group fared. `logged` has the id, type and subject of each of its events."""

    group: list[Write]
    logged: list[tuple[int, str, str]]
    failure: str | None
    damage: str | None


class Writer:
    def __init__(self, path: Path, connection: sqlite3.Connection, clock: Callable[[], float], last_event: int) -> None:
        self.first_steps: list[Step] = []
        self._path, self._connection, self._clock, self._last_event = path, connection, clock, last_event
        self._inode = os.stat(path).st_ino
        self._waiting: queue.SimpleQueue[list[Write] | None] = queue.SimpleQueue()
        self._failure: str | None = None
        self._damage: str | None = None
        self._has_traces = True  # a kill may have come between a commit and their erasure

    def start(self, report: Callable[[Commit], object]) -> None:
        """`report` is called on the writer's thread."""
        self._thread = threading.Thread(target=self._write_forever, args=(report,), daemon=True)
        self._thread.start()

    def submit(self, writes: list[Write]) -> None:
        for start in range(0, len(writes), MAX_GROUP):
            self._waiting.put(writes[start : start + MAX_GROUP])

    def finish(self) -> None:
        """Blocks until all that was submitted is committed."""
        self._waiting.put(None)
        self._thread.join()
        self._connection.close()

    def _write_forever(self, report: Callable[[Commit], object]) -> None:
        self._erase_traces()
        stopping = False
        while not stopping:
            taken: list[list[Write] | None] = []
            with suppress(queue.Empty):
                taken.append(self._waiting.get(timeout=RETRY_S if self._failure or self._has_traces else None))
            while sum(len(writes or ()) for writes in taken) < MAX_GROUP and not self._waiting.empty():
                taken.append(self._waiting.get())
            group, stopping = [write for writes in taken if writes for write in writes], None in taken
            logged = self._try(group) if group else []
            if self._failure and logged is not None:
                # Only this ends a failure: a commit that changes nothing, or little, succeeds on a full disk too.
                logged += self._try([], probing=True) or ()
            self._erase_traces()
            report(Commit(group, logged or [], self._failure, self._damage))

    def _try(self, group: list[Write], *, probing: bool = False) -> list[tuple[int, str, str]] | None:
        """Return the events that were logged, or None if the commit failed."""
        try:
            logged = self._commit(group, probing)
        except BaseException as error:  # noqa: BLE001 - nothing may end this thread, or every later write would hang
            with suppress(sqlite3.Error):
                self._connection.rollback()
            problem = str(error) if isinstance(error, Unavailable) else faults.explain(self._path, error, "write")
            if faults.is_damage(error):
                self._damage = problem
            else:
                self._failure = problem
            for write in group:
                write.error = Unavailable(problem)
                write.error.__cause__ = error
            return None
        if probing:
            self._failure = None
        self._last_event = logged[-1][0] if logged else self._last_event
        return logged

    def _commit(self, group: list[Write], probing: bool) -> list[tuple[int, str, str]]:
        self._check_file()
        self._connection.execute("BEGIN IMMEDIATE")
        for step in self.first_steps:
            if error := self._apply(step)[1]:
                log.error("a step before a commit failed, and was left out", exc_info=error)
        if probing:
            self._connection.execute(PROBE)
        for write in group:
            write.result, write.error = self._apply(write.operation)
        logged = [*map(tuple, self._connection.execute(LOGGED_SINCE, [self._last_event]))]
        self._connection.execute("COMMIT")
        return logged

    def _apply(self, step: Step) -> tuple[Any, BaseException | None]:
        """Its result or its error. A fault of the file is raised, and fails the whole group."""
        outcome: tuple[Any, BaseException | None]
        self._connection.execute("SAVEPOINT operation")
        try:
            outcome = step(tx := Tx(self._connection, self._clock())), None
            self._has_traces |= tx.leaves_traces
        except BaseException as error:
            if faults.is_of_the_file(error) or not self._connection.in_transaction:
                raise
            outcome = None, error
            self._connection.execute("ROLLBACK TO operation")
        self._connection.execute("RELEASE operation")
        return outcome

    def _erase_traces(self) -> None:
        """Empty the write-ahead log, without waiting for readers: a backup may read for minutes."""
        if not self._has_traces or self._damage:
            return
        with suppress(sqlite3.Error, OSError, Unavailable):
            self._check_file()
            (patience_ms,) = self._connection.execute("PRAGMA busy_timeout").fetchone()
            self._connection.execute("PRAGMA busy_timeout = 0")
            try:
                self._has_traces = bool(self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
            finally:
                self._connection.execute(f"PRAGMA busy_timeout = {patience_ms}")

    def _check_file(self) -> None:
        """SQLite would go on committing to a file that was deleted or cut under it, and all of that would be lost."""
        with suppress(FileNotFoundError):
            status = os.stat(self._path)
            if status.st_ino == self._inode and status.st_size > presence.MAX_EMPTY_BYTES:
                return
        raise Unavailable(presence.loss(self._path) or f"{self._path} was replaced while in use; restart the gateway")
