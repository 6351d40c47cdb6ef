"""The changes to memory.db, each inside its caller's transaction: adding, merging, superseding and removing."""

import hashlib
import json
import secrets
import sqlite3
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memory.entries import MAX_TAGS, Entry, NewEntry
from memory.rows import by_number, to_column
from memory.terms import terms

_LAST_STATED = "coalesce(repeated_at, created_at)"


@dataclass(frozen=True)
class PreparedEntry:
    """An entry with all that can be worked out before the database is locked."""

    entry: Entry
    fingerprint: bytes
    matter: bytes | None
    keywords: str

    @classmethod
    def of(cls, new: NewEntry) -> "PreparedEntry":
        entry = Entry.model_validate({"id": _new_id()} | vars(new.redacted()) | {"superseded_by": None})
        return cls(entry, *_digests(entry), " ".join(terms(entry.wording)))


def save(database: sqlite3.Connection, draft: PreparedEntry) -> tuple[int, bool]:
    """Return the entry's number, and whether it is new."""
    earlier = _repeated(database, draft)
    number = earlier or _insert(database, draft)
    if earlier:
        _merge(database, earlier, draft.entry)
    _order_history(database, draft.matter)
    return number, not earlier


def relabel(database: sqlite3.Connection, changes: Mapping[int, Mapping[str, Any]]) -> int:
    """Give entries another project or trust, on which it depends what they repeat and supersede. Return how many."""
    matters: set[bytes | None] = set()
    for number, fields in changes.items():
        before = by_number(database, number)
        fingerprint, matter = _digests(before.model_copy(update=fields))
        matters |= {matter, database.execute("SELECT matter FROM entries WHERE number = ?", (number,)).fetchone()[0]}
        _update(database, number, {**fields, "fingerprint": fingerprint, "matter": matter})
    for matter in matters:
        _order_history(database, matter)
    return len(changes)


def remove(database: sqlite3.Connection, rows: Sequence[sqlite3.Row]) -> None:
    numbers = json.dumps([row["number"] for row in rows])
    for table in ("entries", "keys", "vectors"):
        database.execute(f"DELETE FROM {table} WHERE number IN (SELECT value FROM json_each(?))", (numbers,))
    for table in ("keywords", "labels"):
        database.execute(f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))", (numbers,))
        # FTS5 only marks a row as deleted, and keeps its words until the segments merge.
        database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    for matter in {row["matter"] for row in rows}:
        _order_history(database, matter)


def history(database: sqlite3.Connection, matter: bytes) -> list[sqlite3.Row]:
    """The facts about one subject and predicate, newest first."""
    query = f"SELECT * FROM entries WHERE matter = ? ORDER BY {_LAST_STATED} DESC, number DESC"
    return database.execute(query, (matter,)).fetchall()


def _repeated(database: sqlite3.Connection, draft: PreparedEntry) -> int | None:
    """A fact repeats only the one that held at its time, so that a value may come back after another."""
    row = database.execute(
        "SELECT number FROM entries AS earlier WHERE fingerprint = :fingerprint AND (matter IS NULL"
        " OR created_at = :at OR created_at < :at AND NOT EXISTS"
        " (SELECT 1 FROM entries WHERE id = earlier.superseded_by AND created_at <= :at)) ORDER BY number DESC",
        {"fingerprint": draft.fingerprint, "at": to_column(draft.entry.created_at)},
    ).fetchone()
    return row[0] if row else None


def _insert(database: sqlite3.Connection, draft: PreparedEntry) -> int:
    row = {name: to_column(value) for name, value in draft.entry}
    row |= {"fingerprint": draft.fingerprint, "matter": draft.matter, "term_count": len(draft.keywords.split())}
    if database.execute("SELECT 1 FROM entries WHERE id = ?", (row["id"],)).fetchone():
        row["id"] = _new_id()  # an export that was edited, and is imported beside its source
    insert = f"INSERT INTO entries ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    number = database.execute(insert, tuple(row.values())).lastrowid
    assert number
    _index(database, number, draft.keywords, draft.entry)
    return number


def _merge(database: sqlite3.Connection, number: int, repeat: Entry) -> None:
    """The first wording stays. A repeat adds its author and tags, and the evidence or strategy that was missing."""
    first = by_number(database, number)
    others = [author for author in (*first.repeated_by, repeat.author) if author and author != first.author]
    changes: dict[str, Any] = {
        "tags": tuple(dict.fromkeys(first.tags + repeat.tags))[:MAX_TAGS],
        "repeated_by": tuple(dict.fromkeys(others))[:MAX_TAGS],
        "evidence": first.evidence or repeat.evidence,
        "strategy": first.strategy or repeat.strategy,
    }
    if repeat.created_at > (first.repeated_at or first.created_at):  # so the same file twice counts once
        changes |= {"repeats": first.repeats + 1, "repeated_at": repeat.created_at}
    merged = first.model_copy(update=changes)
    if merged == first:
        return
    keywords = list(terms(merged.wording))
    changes["term_count"] = len(keywords)
    _update(database, number, changes)
    _index(database, number, " ".join(keywords), merged)


def _update(database: sqlite3.Connection, number: int, changes: Mapping[str, Any]) -> None:
    assignments = ", ".join(f"{name} = ?" for name in changes)
    database.execute(f"UPDATE entries SET {assignments} WHERE number = ?", (*map(to_column, changes.values()), number))


def _index(database: sqlite3.Connection, number: int, keywords: str, entry: Entry) -> None:
    database.execute("REPLACE INTO keywords (rowid, terms) VALUES (?, ?)", (number, keywords))
    if labels := " ".join(terms(" ".join((entry.topic or "", *entry.tags)))):
        database.execute("REPLACE INTO labels (rowid, terms) VALUES (?, ?)", (number, labels))


def _order_history(database: sqlite3.Connection, matter: bytes | None) -> None:
    """Point each fact to the next newer one. Words from outside never supersede the team's own."""
    newer: str | None = None
    newer_trusted: str | None = None
    for row in history(database, matter) if matter else ():
        successor = newer if row["untrusted"] else newer_trusted
        if row["superseded_by"] != successor:
            database.execute("UPDATE entries SET superseded_by = ? WHERE number = ?", (successor, row["number"]))
        newer, newer_trusted = row["id"], newer_trusted if row["untrusted"] else row["id"]


def _digests(entry: Entry) -> tuple[bytes, bytes | None]:
    """Its fingerprint and its matter. Trust is part of the first, so that no repeat merges across it."""
    project = entry.project_id or entry.project
    # What happened, or was said in a conversation, is another entry on another day or from another mouth.
    occasion = (entry.author, str(entry.created_at.date())) if entry.kind == "event" or entry.thread else None
    labels = (entry.kind, project, entry.topic, entry.thread, entry.ref, entry.untrusted, occasion)
    matter = [_plain(part).casefold() for part in (entry.subject, entry.predicate) if part]
    fingerprint = _digest(*labels, *matter, _plain(entry.object or ""), _plain(entry.text))
    return fingerprint, _digest(project, *matter) if matter else None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


def _new_id() -> str:
    return secrets.token_hex(6)
