"""Where a session works, and who else is writing there."""

import os

from host.base import repositories
from host.base.errors import Conflict
from host.base.escaping import visible
from host.carry_on import records
from host.desk.prompts import records as prompts
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Reader


class SecondWriter(Conflict):
    """What `force` overrules."""


def folder_of(session: Session) -> str | None:
    """Of a session on this machine. It follows a `cd` within its project, and into no other."""
    root, cwd = session.project_root, session.cwd
    if root and cwd and os.path.isdir(cwd) and repositories.main_folder(cwd) == repositories.main_folder(root):
        return cwd
    return root


def objection(reader: Reader, session: Session, own_host: str, own_job: str | None = None) -> str | None:
    """Who writes in the session's checkout, or is about to. With `own_job`, as that job begins."""
    checkout = checkout_of(session, own_host)
    for other in sessions.select(reader, "host = ? AND state != 'offline' ORDER BY slot", session.host):
        doing = None if own_job and other.job == own_job else _doing(reader, other)
        if doing and (other.id == session.id or (checkout and checkout_of(other, own_host) == checkout)):
            who = f"job {other.job}" if other.job else f"{visible(other.agent)} in slot {other.slot}"
            return f"{who} {doing} in {visible(checkout or 'that folder')}"
    # A job has no session while it is queued, and loses its light in a long wait for a reply. Of two that are queued,
    # the first to begin must not yield to the second.
    for each in records.select(reader, "closed_at ISNULL AND (state = 'running' OR job NOTNULL AND ? ISNULL)", own_job):
        if (each.job == own_job) if each.job else (each.session_id == session.id):
            continue
        origin = sessions.find(reader, each.session_id)
        if checkout and origin and origin.host == session.host and checkout_of(origin, own_host) == checkout:
            who = f"job {each.job}" if each.job else f"{visible(origin.agent)} in slot {origin.slot}"
            doing = "has not finished" if each.job and each.state == "running" else "is about to work"
            return f"{who} {doing} in {visible(checkout)}"
    return None


def _doing(reader: Reader, session: Session) -> str | None:
    if session.is_at_dialog:
        return "waits for an answer"
    # A server that a finished turn has left running is nobody at work.
    if session.is_in_turn and not (session.background and session.only_commands):
        return "is at work"
    if session.state is State.STALE and _last_known_state(reader, session) == State.WORKING:
        return "fell silent in mid-turn, and may be at work"
    if any(each.kind == "prompt" and each.state == "sending" for each in prompts.on_their_way(reader, session.id)):
        return "is being given a prompt"
    return None


def _last_known_state(reader: Reader, session: Session) -> str | None:
    return reader.text(
        f"SELECT json_extract(data, '$.state') AS state FROM events WHERE subject = ? AND type = '{SESSION_CHANGED}'"
        " AND state != 'stale' ORDER BY id DESC LIMIT 1",
        session.id,
    )


def checkout_of(session: Session, own_host: str) -> str | None:
    if session.host != own_host or not (folder := folder_of(session)):
        return session.project_root
    return checkout_at(folder)


def checkout_at(folder: str) -> str:
    real = os.path.realpath(folder)
    return repositories.checkout(real) or real
