"""Entries and filters, as SQL sees them."""

import json
import sqlite3
from datetime import datetime
from typing import Any

from memory.entries import Entry, Filter

_LISTS = ("tags", "repeated_by")
_CONDITIONS = {
    "kind": "kind = :kind",
    "author": "(author = :author OR :author IN (SELECT value FROM json_each(repeated_by)))",
    "project": "(:project IN (project, project_id) OR project_id IN (SELECT id FROM projects WHERE name = :project))",
    "project_id": "project_id = :project_id",
    "within": "coalesce(project_id, project, :within) = :within",
    "untrusted": "untrusted = :untrusted",
    "topic": "topic = :topic",
    "thread": "thread = :thread",
    "tag": ":tag IN (SELECT value FROM json_each(tags))",
    "since": "created_at >= :since",
    "until": "created_at < :until",
}


def to_column(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")  # of one width, so that it sorts
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value


def to_entry(row: sqlite3.Row) -> Entry:
    fields = {name: row[name] for name in Entry.model_fields}
    return Entry.model_validate(fields | {name: json.loads(row[name]) for name in _LISTS})


def by_number(database: sqlite3.Connection, number: int) -> Entry:
    return to_entry(database.execute("SELECT * FROM entries WHERE number = ?", (number,)).fetchone())


def condition(where: Filter) -> tuple[str, dict[str, Any]]:
    given = {name: to_column(value) for name in _CONDITIONS if (value := getattr(where, name)) is not None}
    clauses = ["1" if where.superseded else "superseded_by IS NULL", *(_CONDITIONS[name] for name in given)]
    return " AND ".join(clauses), given
