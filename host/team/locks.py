"""Locks that end with their process.

Each is an empty SQLite file under an exclusive transaction. That works on every system, between threads and across a
sandbox's process namespace, and it adds no import to a hook.
"""

import os
import sqlite3
import zlib
from contextlib import closing, suppress

from host.base.errors import Unavailable


class Lock:
    def __init__(self, team_db: str, *subject: object) -> None:
        # A name may not be fit for a file. Two subjects with one checksum would merely take turns.
        name = "-".join(f"{zlib.crc32(str(part).encode()):08x}" for part in subject)
        self._path = os.path.join(f"{team_db}-locks", name)
        self._connection: sqlite3.Connection | None = None

    def acquire(self, timeout_s: float = 0) -> bool:
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout_s, isolation_level=None, check_same_thread=False)
            self._connection.execute("PRAGMA journal_mode = OFF")
            self._connection.execute("BEGIN EXCLUSIVE")
        except (sqlite3.Error, OSError) as error:
            self.release()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                return False
            raise Unavailable(f"cannot lock {self._path} ({error}); check that its folder can be written") from error
        return True

    def release(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def discard(self) -> None:
        """Release a lock whose subject is over, and leave no file behind."""
        self.release()
        with suppress(OSError):
            os.unlink(self._path)

    def is_taken(self) -> bool:
        """A reader's look, so that two who ask at once do not see each other as the holder."""
        if not os.path.exists(self._path):
            return False
        with closing(sqlite3.connect(self._path, 0)) as connection:
            try:
                connection.execute("PRAGMA schema_version")
            except sqlite3.OperationalError as error:
                return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False
