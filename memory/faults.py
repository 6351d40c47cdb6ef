"""Names the cause of an error that SQLite met in a file, and the way back from it."""

import errno
import os
import sqlite3
from pathlib import Path

STORES = ("state.db", "memory.db", "team.db")
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
REFUSED = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_CANTOPEN)
# Any other code is the fault of a statement, and says nothing about the file.
OF_THE_FILE = (*DAMAGE, *LOCKED, *REFUSED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
NO_TABLES = "it holds none of Andon's tables"
# With less, not even a database can be opened and written to.
LEAST_ROOM_BYTES = 256 * 1024


def is_damage(error: BaseException | None) -> bool:
    """Whether the error, or one that it was raised from, says that a file is damaged."""
    return bool(error and (_code(error) in DAMAGE or is_damage(error.__cause__)))


def is_of_the_file(error: BaseException) -> bool:
    return _code(error) in OF_THE_FILE


def find_damage(database: sqlite3.Connection) -> str | None:
    verdict: str = database.execute("PRAGMA quick_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


def recovery_advice(path: Path) -> str:
    if path.name not in STORES:
        return "restore it from a sound copy"
    return (
        "restore it from a backup with `gateway restore FILE --replace`, or do without what it held with"
        f" `gateway start-anew {path.name}`, which deletes nothing"
    )


def damaged(path: Path, how: object) -> str:
    return f"{path} is damaged ({how}); {recovery_advice(path)}"


def explain(path: Path, error: BaseException, action: str = "use") -> str:
    """The cause, a semicolon, and the fix."""
    if is_damage(error):
        return damaged(path, error)
    return f"cannot {action} {path}{_cause(path, error)}"


def _cause(path: Path, error: BaseException) -> str:
    """SQLite does not pass on the system's error number, so the likely causes are looked at."""
    code, number = _code(error), getattr(error, "errno", None)
    if code in LOCKED or isinstance(error, TimeoutError):
        return ", as another program keeps it locked; close that program"
    if code is None and number is None:
        return f" ({error}); run `gateway doctor`"
    if code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT):
        return _FULL
    if number in (errno.EMFILE, errno.ENFILE) or _is_out_of_files():
        return ", as too many files are open; try again, and if it lasts raise `ulimit -n`"
    if not is_of_the_file(error) and number is None:
        return f" ({error}); run `gateway doctor`"
    if is_full(path.parent):
        return _FULL
    if code in REFUSED or number not in (None, errno.EIO, errno.EFBIG):
        return (
            f", as it is read-only or out of reach ({error}); check the permissions of the file and its folder,"
            " that its disk is mounted for writing, and that any sandbox allows it"
        )
    # A quota and a limit on the size of files come to SQLite as this too.
    return f", because of an I/O error ({error}); check that its disk is sound, and has room within any quota"


_FULL = ", as its disk is full; Andon goes on by itself once the disk has room"


def _code(error: BaseException) -> int | None:
    extended: int | None = getattr(error, "sqlite_errorcode", None)
    return extended and extended & 0xFF


def _is_out_of_files() -> bool:
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return False


def is_full(folder: Path, least_bytes: int = LEAST_ROOM_BYTES) -> bool:
    try:
        disk = os.statvfs(folder)
    except (AttributeError, OSError):  # Windows has no such call, and says SQLITE_FULL
        return False
    return disk.f_bavail * disk.f_frsize < least_bytes or (disk.f_files > 0 and disk.f_favail == 0)
