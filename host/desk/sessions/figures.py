"""A session's context use, tokens and cost, and the quotas that it tells of."""

from contextlib import suppress

from host.base import projects
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.desk.usage import spending
from host.desk.usage.accounts import Account, Accounts
from host.desk.usage.readings import FIGURES, Reading
from host.desk.usage.spending import SessionUsage, Spender
from host.replies import reply_from
from host.replies.desk import SessionFigures
from host.store.catalogue import SESSION_USAGE_CHANGED
from host.store.sql import Reader, Tx

FOLLOWED = "SELECT agent, session, since, session_id FROM followed_transcripts"


def account_of(session: Session, accounts: Accounts) -> Account:
    return accounts.of_agent(session.agent) if session.job else session.terminal_account


def of(reader: Reader, session: Session) -> SessionFigures:
    usage = spending.of(reader, session.host, session.agent, session.own_id)
    return reply_from(SessionFigures, dict.fromkeys(FIGURES) | {**usage.spent}, context_percent=usage.context_percent)


def record(tx: Tx, session: Session, accounts: Accounts, reading: Reading, at: float) -> None:
    """For a session on this machine. It need not have been saved, nor have a light."""
    project = None
    with suppress(OSError):  # what it spent counts all the same
        project = projects.of(folder) if (folder := session.project_root or session.cwd) else None
    name = session.project or (project.name if project else None)
    spender = Spender(session.host, session.agent, session.own_id, name, project.id if project else None, session.job)
    if spending.record(tx, spender, account_of(session, accounts), reading, min(at, tx.now)):
        _announce(tx, session)


def copy(tx: Tx, session: Session, usage: SessionUsage) -> None:
    """Of figures that were counted elsewhere, by its job's attempts or by its worker. Nothing enters `spending`."""
    names = session.host, session.agent, session.own_id
    if usage != spending.of(tx, *names):
        spending.save(tx, names, usage, tx.now)
        _announce(tx, session)


def _announce(tx: Tx, session: Session) -> None:
    if session.slot is not None:
        tx.emit(SESSION_USAGE_CHANGED.about(session.id, of(tx, session)))


def follow(tx: Tx, session: Session, at: float) -> None:
    """After each report. What its transcript held by the first of them was a job's, another session's or nobody's."""
    if session.transcript and session.state is not State.OFFLINE:
        row = session.agent, session.own_id, session.id, min(at, tx.now)
        tx.run("INSERT OR IGNORE INTO followed_transcripts VALUES (?, ?, ?, ?)", *row)


def unfollow(session_id: str, tx: Tx) -> None:
    session = records.find(tx, session_id)
    if not session or session.state is State.OFFLINE:  # else it has just been resumed
        tx.run("DELETE FROM followed_transcripts WHERE session_id = ?", session_id)


def leave_to_job(tx: Tx, agent: str, conversation: str) -> None:
    """An attempt goes on with it, and counts for itself. A terminal's next report follows it anew."""
    tx.run("DELETE FROM followed_transcripts WHERE agent = ? AND session = ?", agent, conversation)
