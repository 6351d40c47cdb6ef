"""What a session said and is doing. It is kept apart from the session's row, so that no event or listener gets it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from host.base.agent_texts import MAX_ACTIVITY_CHARS, MAX_TITLE_CHARS, masked_line, storable
from host.base.closing_questions import closing_question, last_paragraph
from host.desk.sessions import turns as turn_rows
from host.desk.sessions.records import Session
from host.desk.sessions.reports import Report
from host.desk.sessions.states import TURN_OVER, SessionSettings, State
from host.replies.desk import SessionTexts, Turn
from host.store.catalogue import SESSION_TEXTS_CHANGED
from host.store.sql import Reader, Tx
from memory.redaction import redact

NONE: SessionTexts = {"title": None, "activity": None, "last_message": None, "question": None}
# Two that tell of one thing do so within this time.
SAME_MOMENT_S = 3


class Said(NamedTuple):
    title: str | None
    activity: str | None
    prompt: str | None
    message: str | None
    is_reported: bool = False


@dataclass(frozen=True)
class Texts:
    """A session's row of them, without its turns."""

    session_id: str
    noted_at: float
    title: str | None = None
    # Of its first prompt, for want of a title.
    first_line: str | None = None
    activity: str | None = None
    # When its present turn began, and the turn's row that holds what it has said since.
    began_at: float = 0
    message_id: str | None = None
    # A worker's own limit.
    kept_s: float | None = None


def stored(reader: Reader, session_id: str) -> Texts | None:
    row = reader.one("SELECT * FROM session_texts WHERE session_id = ?", session_id)
    return Texts(**row) if row else None


def wants_title(reader: Reader, session_id: str, title: str, last_noted: str | None) -> bool:
    """For one who reads it again and again. A title that was erased comes back once its session has texts again."""
    if title != last_noted:
        return True
    return bool(
        title.strip() and reader.one("SELECT 1 FROM session_texts WHERE session_id = ? AND title ISNULL", session_id)
    )


def save(tx: Tx, texts: Texts) -> None:
    tx.run("DELETE FROM session_texts WHERE session_id = ?", texts.session_id)
    tx.insert("session_texts", vars(texts))


def record(tx: Tx, session: Session, settings: SessionSettings, report: Report, at: float) -> None:
    """Keep a report's texts. `session` is as the report left it, or as a later one did that overtook it."""
    if at >= (session.reported_at or 0):
        _keep(tx, session, settings, at, Said(report.title, report.activity, report.prompt, report.message, True))
    else:
        known = stored(tx, session.id)
        title = None if known and known.title else report.title
        _keep(tx, session, settings, at, Said(title, None, report.prompt, report.message, True))


def note(
    tx: Tx,
    session: Session,
    settings: SessionSettings,
    *,
    title: str | None = None,
    activity: str | None = None,
    message: str | None = None,
) -> None:
    """Keep texts that came with no report, as they are: whole and unmasked.

    A repeat changes nothing, and the session's state is left alone.
    """
    _keep(tx, session, settings, tx.now, Said(title, activity, None, message))


def _keep(tx: Tx, session: Session, settings: SessionSettings, at: float, said: Said) -> None:
    if not settings.texts or at <= tx.now - settings.texts_kept_s:
        return
    before = stored(tx, session.id) or Texts(session.id, at)
    texts = _begun(tx, before, session.since) if session.state is State.WORKING else before
    if session.state in TURN_OVER or session.ended_on_question:
        texts = replace(texts, activity=None)  # until then it stays, so that it does not flicker between tools
    has_new_turn = False
    if turn := _added(tx, session, texts, "user", said, at):
        texts, has_new_turn = _with_first_line(tx, _begun(tx, texts, at), turn), True
        texts = replace(texts, activity=None) if at >= before.noted_at else texts
    if turn := _added(tx, session, texts, "agent", said, at):
        is_present = at >= max(texts.began_at, _message_at(tx, texts))
        texts, has_new_turn = replace(texts, message_id=turn["id"]) if is_present else texts, True
    if title := said.title:
        texts = replace(texts, title=masked_line(title, MAX_TITLE_CHARS) or texts.title)
    if activity := said.activity:
        texts = replace(texts, activity=masked_line(activity, MAX_ACTIVITY_CHARS) or None)

    if has_new_turn or replace(texts, began_at=before.began_at) != before:
        save(tx, replace(texts, noted_at=max(at, texts.noted_at)))
        is_next_tool = not has_new_turn and texts.title == before.title and _has_new_detail(tx, session)
        if not is_next_tool:  # which has an event already, and is the commonest of all
            tx.emit(SESSION_TEXTS_CHANGED.about(session.id, {}))
    elif texts != before:
        tx.run("UPDATE session_texts SET began_at = ? WHERE session_id = ?", texts.began_at, session.id)


def _has_new_detail(reader: Reader, session: Session) -> bool:
    """Whether the caller is about to save one."""
    return reader.text("SELECT detail FROM sessions WHERE id = ?", session.id) != redact(session.detail)


def _begun(reader: Reader, texts: Texts, at: float) -> Texts:
    """With the turn that began then. What it said before that is no longer its last word."""
    if at <= texts.began_at:
        return texts
    message_id = texts.message_id if _message_at(reader, texts) >= at else None
    return replace(texts, began_at=at, message_id=message_id)


def _message_at(reader: Reader, texts: Texts) -> float:
    return float(reader.value("SELECT at FROM session_turns WHERE id = ?", texts.message_id) or 0)


def _added(tx: Tx, session: Session, texts: Texts, role: turn_rows.Role, said: Said, at: float) -> turn_rows.Row | None:
    """Nothing for a repeat. A job has its prompt and result in its own record; its hook sees them with context."""
    text = said.prompt if role == "user" else said.message
    if not text or text.isspace() or session.job:
        return None
    turn = turn_rows.new(session.id, role, storable(text, by_its_end=role == "agent"), at) | {
        "is_reported": said.is_reported
    }
    if (twin := turn_rows.twin_of(tx, turn)) and _is_repeat(texts, turn, twin):
        return None
    turn_rows.insert(tx, turn)
    return turn


def _is_repeat(texts: Texts, turn: turn_rows.Row, twin: turn_rows.Row) -> bool:
    """The same may be said in two turns, with nothing between that its CLI tells of."""
    # A report tells of its own moment, where a file may be read again and again.
    is_said_again = turn["is_reported"] and twin["is_reported"] and abs(turn["at"] - twin["at"]) > SAME_MOMENT_S
    return not (is_said_again or twin["at"] < texts.began_at <= turn["at"])


def _with_first_line(reader: Reader, texts: Texts, prompt: turn_rows.Row) -> Texts:
    earlier = "SELECT 1 FROM session_turns WHERE session_id = ? AND role = 'user' AND at < ?"
    if not turn_rows.is_a_persons(prompt["text"]) or (
        texts.first_line and reader.one(earlier, texts.session_id, prompt["at"])
    ):
        return texts
    return replace(texts, first_line=masked_line(prompt["text"], MAX_TITLE_CHARS, first_only=True))


def of(reader: Reader, session: Session) -> SessionTexts:
    if not (texts := stored(reader, session.id)):
        return NONE
    is_working = session.state is State.WORKING
    turn = turn_rows.by_id(reader, texts.message_id)
    turn = turn if turn and turn["session_id"] == session.id else None  # a worker chooses these ids
    # It may have been seen at work again before any report has said so.
    message = turn_rows.text_of(turn) if turn and not (is_working and turn["at"] < session.since) else None
    # A mask may have changed how the message reads.
    question = closing_question(message) or last_paragraph(message) if message and session.ended_on_question else None
    return {
        "title": texts.title or texts.first_line,
        "activity": texts.activity if is_working else None,
        "last_message": message,
        "question": question,
    }


def turns(reader: Reader, session_id: str) -> list[Turn]:
    """Oldest first."""
    rows = turn_rows.of_session(reader, session_id)
    return [{"at": row["at"], "role": row["role"], "text": turn_rows.text_of(row)} for row in rows]
