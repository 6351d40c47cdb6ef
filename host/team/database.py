"""team.db: opened on first use, and shared by the threads of one process."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from host.base.backoff import Backoff
from host.base.errors import Unavailable
from host.store.event_types import NewEvent
from host.team.migrations import MIGRATIONS

T = TypeVar("T")
BUSY_TIMEOUT_S = 30
POLLING = Backoff(first_s=0.001, longest_s=0.025, growth=1.2)


class TeamDatabase:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self.busy_timeout_s: float = BUSY_TIMEOUT_S
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._turn = threading.RLock()

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            try:
                self._follow_file()
                self._connection = self._connection or self._open()
                yield self._connection
            except (sqlite3.DatabaseError, OSError) as error:
                from pathlib import Path

                from memory.faults import explain

                raise Unavailable(explain(Path(self.path), error)) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on disk when the block ends."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """One statement, which is a transaction of its own unless this thread has begun one."""
        with self.reading() as connection:
            return connection.execute(sql, parameters).fetchall()

    def _follow_file(self) -> None:
        """A message that went into a file that was deleted, cut or replaced meanwhile would be lost."""
        if self._connection and not self._connection.in_transaction and self._find_inode() != self._inode:
            self._prepare()
            self.close()

    def _find_inode(self) -> int | None:
        """None for a file that SQLite would take for a new one."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return status.st_ino if status.st_size > 1 else None

    def _open(self) -> sqlite3.Connection:
        if self._find_inode() is None or not os.path.exists(f"{self.path}.made"):
            self._prepare()
        self._inode = self._find_inode()
        connection = sqlite3.connect(self.path, self.busy_timeout_s, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        if connection.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS):
            self._prepare()
        return connection

    def _prepare(self) -> None:
        """Make the file or bring it up to date, unless it was lost."""
        # These imports take longer than a whole send, and are needed once in the file's life.
        from pathlib import Path

        from memory import presence
        from memory.database import UnusableDatabase, migrate

        path = Path(self.path).absolute()
        if lost := presence.loss(path):
            raise Unavailable(lost)
        for folder in (path.parent.parent, path.parent):  # makedirs gives its mode to the last one only
            os.makedirs(folder, 0o700, exist_ok=True)
        try:
            migrate(path, MIGRATIONS)
        except UnusableDatabase as error:
            raise Unavailable(str(error)) from error


def log_change(db: sqlite3.Connection, event: NewEvent) -> None:
    """The gateway copies it into the event log."""
    row = (time.time(), event.type, event.subject, json.dumps(event.data))
    db.execute("INSERT INTO changes (at, type, subject, data) VALUES (?, ?, ?, ?)", row)


def poll(look: Callable[[], T], timeout_s: float) -> T:
    """Look until something is found or the time is up.

    SQLite cannot signal another process, and a sandbox may forbid sockets. A look is one indexed read of shared memory.
    """
    deadline, pauses_s = time.monotonic() + timeout_s, POLLING.pauses_s()
    while not (found := look()) and (left_s := deadline - time.monotonic()) > 0:
        time.sleep(min(next(pauses_s), left_s))
    return found
