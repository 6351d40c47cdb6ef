"""What an operation may do with the database: read it, or change it inside a transaction."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from host.store.event_types import NewEvent

T = TypeVar("T")
_EMIT = "INSERT INTO events (at, type, subject, data) VALUES (?, ?, ?, ?)"
_TO_BASE32 = b"abcdefghijklmnopqrstuvwxyz234567" * 8


def new_id() -> str:
    """Short enough to type, and random so that hosts need not agree on it."""
    return secrets.token_bytes(10).translate(_TO_BASE32).decode()


@dataclass(frozen=True)
class PageRequest:
    """The part of a list that a caller wants."""

    limit: int = 100
    cursor: int | None = None


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None


def page_of(items: list[T], window: PageRequest) -> Page[T]:
    """For a list that is in memory, and not in a table."""
    start = window.cursor or 0
    end = start + window.limit
    return Page(items[start:end], str(end) if end < len(items) else None)


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def one(self, sql: str, *parameters: object) -> dict[str, Any] | None:
        rows = self.all(sql, *parameters)
        return rows[0] if rows else None

    def all(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        return [*map(dict, self._rows(sql, parameters))]

    def tuples(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Cheaper than `all`, which names each column."""
        return [*map(tuple, self._rows(sql, parameters))]

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self._rows(sql, parameters)
        return rows[0][0] if rows else None

    def text(self, sql: str, *parameters: object) -> str | None:
        found: str | None = self.value(sql, *parameters)
        return found

    def page(
        self,
        build: Callable[[dict[str, Any]], T],
        table: str,
        window: PageRequest,
        where: str = "1",
        parameters: Sequence[object] = (),
        *,
        order: str = "rowid",
        newest_first: bool = False,
    ) -> Page[T]:
        """List rows by an integer column. `table`, `where` and `order` are SQL of ours, never a user's text."""
        if window.cursor is not None:
            where = f"({where}) AND {order} {'<' if newest_first else '>'} ?"
            parameters = (*parameters, window.cursor)
        rows = self.all(
            f"SELECT {order} AS _position, * FROM {table} WHERE {where}"
            f" ORDER BY {order} {'DESC' if newest_first else 'ASC'} LIMIT ?",
            *parameters,
            window.limit + 1,
        )
        shown = rows[: window.limit]
        positions = [row.pop("_position") for row in shown]
        return Page([build(row) for row in shown], str(positions[-1]) if len(rows) > len(shown) else None)

    def _rows(self, sql: str, parameters: Sequence[object]) -> list[sqlite3.Row]:
        return self._connection.execute(sql, parameters).fetchall()


class Tx(Reader):
    """One operation's transaction: its changes and its events commit together, or not at all."""

    def __init__(self, connection: sqlite3.Connection, now: float) -> None:
        super().__init__(connection)
        self.now = now
        self.leaves_traces = False

    def erase_traces(self) -> None:
        """What this operation deleted must also leave the write-ahead log. That is slow, so call it rarely."""
        self.leaves_traces = True

    def run(self, sql: str, *parameters: object) -> int:
        """Return the number of rows changed."""
        return self._connection.execute(sql, parameters).rowcount

    def insert(self, table: str, row: Mapping[str, object]) -> int:
        """Return its rowid."""
        return self._connection.execute(_insertion(table, *row), (*row.values(),)).lastrowid or 0

    def update(self, table: str, row_id: str, changes: Mapping[str, object]) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self.run(f"UPDATE {table} SET {assignments} WHERE id = ?", *changes.values(), row_id)

    def emit(self, event: NewEvent) -> None:
        self._connection.execute(_EMIT, (self.now, str(event.type), event.subject, json.dumps(event.data)))


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def to_row(values: Mapping[str, Any], as_json: Collection[str]) -> dict[str, Any]:
    encoded = {name: "[]" if v == [] else json.dumps(v) for name in as_json if (v := values.get(name)) is not None}
    return {**values, **encoded}


def from_row(row: Mapping[str, Any], as_json: Collection[str], flags: Collection[str] = ()) -> dict[str, Any]:
    """Undo `to_row`, and turn SQLite's 0 and 1 back into booleans."""
    decoded = {name: json.loads(row[name]) for name in as_json if row[name] is not None}
    return {**row, **decoded, **{name: bool(row[name]) for name in flags if row[name] is not None}}
