"""What the owner's sessions did while the owner was away, gathered into one message."""

from host.chat import wording
from host.chat.subjects import Subject
from host.desk.asks.records import open_asks
from host.replies.chat import Whereabouts
from host.replies.desk import Session
from host.store.sql import Reader, Tx

# A wait is news only where no ask speaks for it: most CLIs show a prompt of their own, which chat cannot answer.
NEWS = ("done", "error", "limited", "waiting")
MAX_LINES = 30
UNTOLD = "FROM chat_news WHERE line IS NOT NULL"
WAS_WAITING = "SELECT 1 FROM chat_news WHERE session = ? AND state = 'waiting'"


def note(tx: Tx, session: Session, owner: Whereabouts) -> None:
    """Take in a session's change. News that has been seen or overtaken is dropped."""
    wait_is_over = session["light"] not in NEWS and tx.value(WAS_WAITING, session["id"])
    if session["acked"] or session["state"] == "working" or wait_is_over or open_asks(tx, session["id"]):
        tx.run("DELETE FROM chat_news WHERE session = ?", session["id"])
    elif session["state"] in NEWS and session["since"] >= (owner["since"] or 0):
        was_told = "SELECT 1 FROM chat_news WHERE session = ? AND since = ? AND line IS NULL"
        gets_its_result = tx.value("SELECT 1 FROM chat_jobs WHERE job = ?", session["job"])
        if not gets_its_result and not tx.value(was_told, session["id"], session["since"]):
            line = wording.session_line(session)
            row = (session["id"], session["state"], session["since"], line, Subject.of_session(session, line).dump())
            tx.run("INSERT OR REPLACE INTO chat_news VALUES (?, ?, ?, ?, ?)", *row)


def oldest(reader: Reader) -> float | None:
    since: float | None = reader.value(f"SELECT min(since) {UNTOLD}")
    return since


def take(tx: Tx) -> tuple[str, list[str]]:
    """The text, and the subjects of its lines."""
    news = tx.all(f"SELECT line, subject {UNTOLD} ORDER BY since")
    tx.run("UPDATE chat_news SET line = NULL, subject = NULL WHERE line IS NOT NULL")
    told = news[:MAX_LINES]
    rest = [f"and {len(news) - MAX_LINES} more; send /status"] if len(news) > MAX_LINES else []
    subjects = [each["subject"] for each in told]
    text = "\n".join(["While you were away:", *(each["line"] for each in told), *rest])
    return text, subjects if all(subjects) else []


def discard(tx: Tx) -> None:
    tx.run("DELETE FROM chat_news")
