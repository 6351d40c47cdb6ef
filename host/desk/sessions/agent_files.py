"""What an agent's own files say about its dialogs. An answer at the keyboard, or Esc, often fires no hook."""

from dataclasses import dataclass
from typing import Protocol

from host.desk.asks import records as asks
from host.desk.asks.records import Ask, AskState
from host.desk.sessions.records import Session
from host.desk.sessions.states import Signal, State
from host.store.sql import Reader

# The file and the hook that tell of one change come in either order, and the hook says more.
HOOK_LEAD_S = 2.0
ANSWERED = "it was answered at the keyboard"


@dataclass(frozen=True)
class DialogStatus:
    """`working`, `waiting` at a dialog, or `idle`, which is also how it reads after a turn that ended or failed."""

    state: State
    since: float


class AgentFiles(Protocol):
    """A file that is missing or not understood says nothing."""

    def status(self, session: Session) -> DialogStatus | None: ...

    def results(self, ask: Ask) -> list[float]:
        """When each call with the ask's `ref` got its result, be it a refusal."""


def after_keyboard(reader: Reader, files: AgentFiles, session: Session, ask: Ask) -> Signal | None:
    """If the person has answered this ask in its terminal, what became of its session."""
    if not ask.transcript:
        return None
    # A subagent's dialog may not be up yet, so that none is up says nothing about its request.
    status = files.status(session) if ask.transcript == session.transcript else None
    if status and status.state is not State.WAITING and status.since > ask.created_at:
        return Signal.INTERRUPTED if status.state is State.IDLE else Signal.ANSWERED
    # Identical calls cannot be told apart. Their results go to the asks that are closed, and then to the oldest.
    ahead = [twin for twin in asks.twins(reader, ask) if _rank(twin) < _rank(ask)]
    began_at = min(each.created_at for each in (ask, *ahead))
    return Signal.ANSWERED if sum(at > began_at for at in files.results(ask)) > len(ahead) else None


def _rank(ask: Ask) -> tuple[bool, float, str]:
    return ask.state is AskState.OPEN, ask.created_at, ask.id


def judge_status(session: Session, status: DialogStatus | None, now: float) -> tuple[Signal, str] | None:
    """What its status says about a session that has no open ask."""
    if not status or session.firm_ttl:
        return None
    hook_is_overdue = now - max(status.since, session.since) > HOOK_LEAD_S
    interrupted = Signal.INTERRUPTED, "its status file says that it was interrupted"
    match session.state, status.state:
        case State.WAITING, State.WORKING if status.since > session.seen_at:
            return Signal.ANSWERED, "its status file says that its dialog was answered"
        case State.WAITING, State.IDLE if status.since > session.seen_at:
            return interrupted
        case State.WORKING | State.STALE, State.IDLE if hook_is_overdue and not session.background:
            return interrupted if status.since > (session.reported_at or 0) else None
        case State.WORKING | State.STALE, State.WAITING if hook_is_overdue:
            return Signal.ASKED, "its status file says that a dialog is open"
    return None
