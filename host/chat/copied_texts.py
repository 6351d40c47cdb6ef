"""The outbox's copies of sessions' texts. None outlives its original, or `sessions.texts_kept_s`."""

import asyncio
from collections.abc import Iterable
from functools import partial

from host.desk.sessions.service import Sessions
from host.desk.sessions.text_keeper import LOOK_S, kept_s
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.sql import Tx

# Working agents change their texts several times a second.
LEAST_PAUSE_S = 0.25
_OLD = (
    "SELECT DISTINCT message FROM chat_copies WHERE copied_at <= ?"
    " OR NOT EXISTS (SELECT 1 FROM session_texts WHERE session_id = session) OR said_at NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM session_turns WHERE session_id = session AND at <= said_at)"
)


def note(tx: Tx, message: str, session_ids: Iterable[str], *, with_messages: bool = True) -> None:
    """That message may hold these sessions' titles, and their last messages."""
    said_at = "(SELECT max(at) FROM session_turns WHERE session_id = ?4 AND role = 'agent' AND ?2)"
    insert = (
        f"INSERT INTO chat_copies SELECT ?1, session_id, {said_at}, ?3, NULL FROM session_texts WHERE session_id = ?4"
    )
    for session_id in session_ids:
        tx.run(insert, message, with_messages, tx.now, session_id)


def note_earlier(tx: Tx, message: str, session_id: str, said_by: float | None) -> None:
    """That message holds texts that were read before this transaction, and so may be gone already.

    `said_by` is about when the session said the message among them.
    """
    said = "FROM session_turns WHERE session_id = ?2 AND role = 'agent' AND ?3"
    said_at = f"coalesce((SELECT max(at) {said} AND at <= ?3), (SELECT min(at) {said}), ?3)"
    tx.run(f"INSERT INTO chat_copies VALUES (?1, ?2, {said_at}, ?4, NULL)", message, session_id, said_by, tx.now)


def note_as(tx: Tx, message: str, other: str) -> None:
    """That message holds what the other does."""
    tx.run(
        "INSERT INTO chat_copies SELECT ?, session, said_at, copied_at, line FROM chat_copies WHERE message = ?",
        message,
        other,
    )


def note_line(tx: Tx, message: str, session_id: str, line: str) -> None:
    """That message holds a session's title in this line, and is worth keeping without it."""
    tx.run("INSERT INTO chat_copies VALUES (?, ?, NULL, ?, ?)", message, session_id, tx.now, line)


async def erase_forever(sessions: Sessions) -> None:
    store = sessions.store
    while not store.closing:
        last_event, settings = store.last_event, sessions.settings
        before = store.clock() - kept_s(settings)
        if store.value(_OLD, before):
            await store.write(partial(erase, before=before))
        await asyncio.sleep(LEAST_PAUSE_S)
        await store.wait_past(last_event, min(LOOK_S, settings.texts_kept_s), types=(SESSION_TEXTS_CHANGED,))


def erase(tx: Tx, before: float) -> None:
    """Triggers on `chat_copies` take the texts out of the outbox."""
    if tx.run(f"DELETE FROM chat_copies WHERE message IN ({_OLD})", before):
        tx.erase_traces()
