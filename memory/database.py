"""Opens an SQLite file durably and brings its schema up to date."""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from filelock import FileLock

from memory import faults, presence
from memory.redaction import redact

BUSY_TIMEOUT_S = 10


class UnusableDatabase(Exception):
    """The file cannot be opened. It is left as it was."""


def connect(path: Path) -> sqlite3.Connection:
    """Raises `UnusableDatabase` for a store that was lost, which SQLite would make anew."""
    if lost := presence.loss(path):
        raise UnusableDatabase(lost)
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    try:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def open_database(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """Connect to a store whose schema is up to date, making it if it never was. Raises `UnusableDatabase`."""
    try:
        with ExitStack() as on_failure:
            was_marked = presence.is_marked(path)
            connection = on_failure.enter_context(closing(connect(path)))
            version = _version(connection, path, len(migrations))
            if was_marked and not version:
                raise UnusableDatabase(faults.damaged(path, faults.NO_TABLES))
            if version < len(migrations):
                _migrate(connection, path, migrations)
            presence.mark(path)
            on_failure.pop_all()
            return connection
    except (sqlite3.DatabaseError, OSError) as error:
        raise UnusableDatabase(faults.explain(path, error, "open")) from error


def migrate(path: Path, migrations: Sequence[str]) -> None:
    open_database(path, migrations).close()


def _migrate(connection: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    """Apply the missing migrations in one transaction. Several processes may call this at once."""
    # SQLite refuses, without waiting, a second process that turns WAL on at the same moment.
    with FileLock(f"{path}.migrating", timeout=BUSY_TIMEOUT_S):
        connection.execute("PRAGMA journal_mode = WAL")
    # For the migrations that mask what an earlier release stored as typed.
    connection.create_function("redact", 1, lambda text: text and redact(text), deterministic=True)
    connection.execute("BEGIN IMMEDIATE")
    version = _version(connection, path, len(migrations))
    for script in migrations[version:]:
        # executescript would commit first, so the statements go one by one.
        for statement in _statements(script):
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(migrations)}")
    connection.execute("COMMIT")
    if path.name == presence.STATE and 0 < version < len(migrations):
        # Free pages keep what an earlier release deleted. A want of room for this must not stop the start.
        with suppress(sqlite3.OperationalError):
            connection.execute("VACUUM")


def _version(connection: sqlite3.Connection, path: Path, newest: int) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise UnusableDatabase(f"{path} has format {version}, and this Andon knows up to {newest}; upgrade Andon")
    return version


def _statements(script: str) -> list[str]:
    statements = [""]
    for line in script.splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements
