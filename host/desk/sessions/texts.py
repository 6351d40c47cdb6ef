"""What a session said and is doing. It is kept apart from the session's row, so that no event or listener gets it."""

from host.desk.sessions.records import Session
from host.desk.sessions.reports import Report
from host.desk.sessions.states import SessionSettings, State
from host.replies import reply_from
from host.replies.desk import SessionTexts, Turn
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.sql import Reader, Tx
from memory.redaction import redact

MAX_TURNS = 40
NONE: SessionTexts = {"title": None, "activity": None, "last_message": None, "question": None}


def record(tx: Tx, session: Session, settings: SessionSettings, report: Report, at: float) -> None:
    said = report.model_dump(include={"title", "activity", "prompt", "message"})
    note(tx, session, settings, **said, at=at)


def note(
    tx: Tx,
    session: Session,
    settings: SessionSettings,
    *,
    title: str | None = None,
    activity: str | None = None,
    prompt: str | None = None,
    message: str | None = None,
    at: float | None = None,
) -> None:
    """Keep texts that came with no report, as they are: whole and unmasked. A repeat changes nothing.

    `at` is when it was said, if that was before now. The session's state is left alone.
    """
    if not settings.texts:
        return
    title, activity = (redact(text) if text else None for text in (title, activity))
    before = tx.text("SELECT title FROM session_texts WHERE session_id = ?", session.id)
    tx.run(
        "INSERT INTO session_texts VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET title = coalesce(excluded.title, title), activity = coalesce(excluded.activity, activity)",
        *(session.id, title, activity),
    )
    is_news = title not in (None, before)
    for role, text in (("user", prompt), ("agent", message)):
        if text and [(role, redact(text))] != [(t["role"], t["text"]) for t in turns(tx, session.id)[-1:]]:
            tx.insert(
                "session_turns", {"session_id": session.id, "at": at or tx.now, "role": role, "text": redact(text)}
            )
            is_news = True
    if is_news:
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
