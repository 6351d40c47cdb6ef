"""One conversation that is open in two processes is two sessions. The later one is named `ID~PID`."""

from collections.abc import Callable
from typing import TypeVar

from host.base.limits import MAX_NAME_CHARS
from host.desk.sessions.records import COPY_SIGN, Session
from host.desk.sessions.reports import AgentProcess, SessionOrigin
from host.desk.sessions.states import State
from host.store.sql import Reader

FindProcess = Callable[[SessionOrigin], AgentProcess | None]
Origin = TypeVar("Origin", bound=SessionOrigin)


def named(reader: Reader, host: str, origin: Origin, process: AgentProcess | None, find: FindProcess) -> Origin:
    """The origin, under the name of its own process's session."""
    pid = origin.agent_pid if not process else process.pid if process.runs_its_sessions else None
    if not pid:
        return origin
    suffix = f"{COPY_SIGN}{pid}"
    own_name = origin.session[: MAX_NAME_CHARS - len(suffix)] + suffix
    query = "SELECT * FROM main.sessions WHERE host = ? AND agent = ? AND session IN (?, ?)"
    known = {row["session"]: row for row in reader.all(query, host, origin.agent, origin.session, own_name)}
    if own_name not in known:
        first = Session.from_row(known[origin.session]) if origin.session in known else None
        if not first or first.pid in (None, pid, *(process.launchers if process else ())) or not _lives(first, find):
            return origin
    return origin.model_copy(update={"session": own_name})


def stand_in(origin: SessionOrigin) -> AgentProcess | None:
    """For a copy whose process ended before it was heard of. No live one has this birth, so the watch ends it."""
    is_copy = origin.agent_pid and origin.session.endswith(f"{COPY_SIGN}{origin.agent_pid}")
    return AgentProcess(origin.agent, origin.agent_pid, birth=0) if origin.agent_pid and is_copy else None


def others(reader: Reader, session: Session, live_at: float) -> list[State]:
    """The states of the other sessions that may have written its transcript since that time."""
    where = "transcript = ? AND host = ? AND id != ? AND (state != 'offline' OR since > ?)"
    parameters = session.transcript, session.host, session.id, live_at
    return [State(row["state"]) for row in reader.all(f"SELECT state FROM main.sessions WHERE {where}", *parameters)]


def _lives(session: Session, find: FindProcess) -> bool:
    if session.state is State.OFFLINE or session.job:
        return False
    process = find(SessionOrigin(agent=session.agent, session=session.session, pid=session.pid))
    return bool(process and process.birth == session.pid_birth)
