"""What a session said and is doing. It is kept apart from the session's row, so that no event or listener gets it."""

from host.desk.sessions.records import Session
from host.desk.sessions.reports import Report
from host.desk.sessions.states import State
from host.replies import reply_from
from host.replies.desk import SessionTexts, Turn
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.sql import Reader, Tx
from memory.redaction import redact

MAX_TURNS = 40
NONE: SessionTexts = {"title": None, "activity": None, "last_message": None, "question": None}


def record(tx: Tx, session: Session, report: Report, at: float) -> None:
    title, activity = (redact(text) if text else None for text in (report.title, report.activity))
    tx.run(
        "INSERT INTO session_texts VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET title = coalesce(excluded.title, title), activity = excluded.activity",
        *(session.id, title, activity),
    )
    said = {role: text for role, text in (("user", report.prompt), ("agent", report.message)) if text}
    for role, text in said.items():
        tx.insert("session_turns", {"session_id": session.id, "at": at, "role": role, "text": redact(text)})
    if said or title:
        tx.emit(SESSION_TEXTS_CHANGED.about(session.id, {}))


def of(reader: Reader, session: Session) -> SessionTexts:
    row = reader.one("SELECT title, activity FROM session_texts WHERE session_id = ?", session.id) or {}
    query = "SELECT text FROM session_turns WHERE session_id = ? AND role = 'agent' ORDER BY at DESC LIMIT 1"
    message = reader.text(query, session.id)
    return {
        "title": row.get("title"),
        "activity": row.get("activity") if session.state is State.WORKING else None,
        "last_message": message,
        "question": message.strip().rpartition("\n")[2] if message and session.ended_on_question else None,
    }


def turns(reader: Reader, session_id: str) -> list[Turn]:
    """Oldest first."""
    query = "SELECT * FROM session_turns WHERE session_id = ? ORDER BY at DESC, rowid DESC LIMIT ?"
    return [reply_from(Turn, row) for row in reversed(reader.all(query, session_id, MAX_TURNS))]
