"""agmsg's messages, from its table of messages, its table of events, or its events as JSON Lines."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from host.base.errors import Invalid

STORE_NAMES = ("messages.db", "events.jsonl")
# The store that all teams share, and those of single teams.
STORE_FOLDERS = (".", "db", "teams/*", "db/teams/*")
MAX_LOG_BYTES = 256 * 1024 * 1024
BUSY_TIMEOUT_S = 10

# Stand-ins for what an older store lacks, so that one query reads them all.
ABSENT_TABLES = {
    "messages": "id, team, from_agent, to_agent, body, created_at, read_at",
    "events": "seq, type, id, team, from_agent, to_agent, body, msg_id, agent, at",
    "read_cursors": "team, agent, local_position",
}
# A message that is in both tables comes once, from its event. Times are whole seconds, so the position breaks ties.
MESSAGES = """
    SELECT e.team, e.from_agent, e.to_agent, CAST(e.body AS TEXT), e.at, m.read_at, 1, e.seq, e.id, m.id
    FROM events e LEFT JOIN messages m ON m.id = {link} WHERE e.type = 'message_sent'
    UNION ALL
    SELECT team, from_agent, to_agent, CAST(body AS TEXT), created_at, read_at, 0, id, NULL, id
    FROM messages WHERE id NOT IN (SELECT {link} FROM events e WHERE {link} IS NOT NULL AND e.type = 'message_sent')
    ORDER BY 5, 7, 8
"""


class AgmsgMessage(NamedTuple):
    team: str
    sender: str
    recipient: str
    text: str
    created_at: float
    read_at: float | None


class ReadMarks(NamedTuple):
    """When each (team, recipient, message id) was read, and how far each (team, recipient) has read."""

    reads: dict[tuple[str, str, str], str]
    cursors: dict[tuple[str, str], int]

    def read_at(self, team: str, recipient: str, ids: tuple[object, ...], position: int, sent_at: str) -> str | None:
        """A cursor does not say when it passed a message. One copied from the older table has no position above 0."""
        marked = (self.reads.get((team, recipient, str(each))) for each in ids if each is not None)
        is_passed = 0 < position <= self.cursors.get((team, recipient), 0)
        return next(filter(None, marked), sent_at if is_passed else None)


def find(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    return [
        store for folder in STORE_FOLDERS for name in STORE_NAMES for store in sorted(path.glob(f"{folder}/{name}"))
    ]


def letters(store: Path) -> Iterator[AgmsgMessage]:
    """Oldest first."""
    try:
        yield from _from_log(store) if store.suffix.lower() == ".jsonl" else _from_database(store)
    except (sqlite3.Error, OSError, ValueError, LookupError, TypeError) as error:
        cause = f"a record lacks {error}" if isinstance(error, KeyError) else error
        raise Invalid(
            f"cannot read {store} as a store of agmsg's ({cause}); give its messages.db or events.jsonl, in a folder"
            " that you may write to"
        ) from None


def _from_database(store: Path) -> Iterator[AgmsgMessage]:
    with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", BUSY_TIMEOUT_S, uri=True)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")  # agmsg stores whatever bytes a shell gave it
        db.execute("BEGIN")  # one view of a store that may be in use
        absent = ABSENT_TABLES.keys() - {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        if absent >= {"messages", "events"}:
            raise ValueError("it has no table of messages")
        for table in absent:
            db.execute(f"CREATE TEMP TABLE {table} ({ABSENT_TABLES[table]})")
        is_linked = db.execute("SELECT 1 FROM pragma_table_info('events') WHERE name = 'legacy_id'").fetchone()
        reads = db.execute("SELECT team, agent, msg_id, at FROM events WHERE type = 'message_read'")
        cursors = db.execute("SELECT team, agent, local_position FROM read_cursors")
        marks = ReadMarks({row[:3]: row[3] for row in reads}, {row[:2]: row[2] for row in cursors})
        rows = db.execute(MESSAGES.format(link="e.legacy_id" if is_linked else "NULL"))
        for team, sender, recipient, text, at, read_at, is_event, position, *ids in rows:
            marked_at = marks.read_at(team, recipient, tuple(ids), position if is_event else 0, at)
            yield _letter(team, sender, recipient, text, at, read_at or marked_at)


def _from_log(store: Path) -> Iterator[AgmsgMessage]:
    events = [event for number, line in _lines(store).items() for event in _events_in(line, number)]
    read = (event for event in events if event["type"] == "message_read")
    reads = {(each["team"], each["agent"], each["msg_id"]): each["at"] for each in read}
    cursor_file = store.with_name("read-cursors.tsv")
    cursors = [line.split("\t") for line in _lines(cursor_file).values()] if store.name in STORE_NAMES else []
    marks = ReadMarks(reads, {(team, name): int(position) for team, name, position in cursors})
    for position, sent in enumerate((event for event in events if event["type"] == "message_sent"), 1):
        read_at = marks.read_at(sent["team"], sent["to"], (sent["id"],), position, sent["at"])
        yield _letter(sent["team"], sent["from"], sent["to"], sent["body"], sent["at"], read_at)


def _lines(file: Path) -> dict[int, str]:
    if not file.exists():
        return {}
    if file.stat().st_size > MAX_LOG_BYTES:
        raise Invalid(f"{file} is over {MAX_LOG_BYTES // 2**20} MiB; split it at a line's end, and import each part")
    lines = file.read_text("utf-8-sig", "replace").split("\n")
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _events_in(line: str, number: int) -> list[dict[str, Any]]:
    """What came from a sync server is nested in one record."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number} is not JSON: {error.msg}") from None
    if record["type"] != "sync_pull_commit":
        return [record]
    return [each["local_event"] for each in record["messages"] if each["status"] == "imported"]


def _letter(team: str, sender: str, recipient: str, text: str | None, at: str, read_at: str | None) -> AgmsgMessage:
    words = (str(each).encode(errors="replace").decode() for each in (team, sender, recipient, text or ""))
    return AgmsgMessage._make([*words, _epoch(at), _epoch(read_at) if read_at else None])


def _epoch(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
