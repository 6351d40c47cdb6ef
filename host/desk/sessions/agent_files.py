"""What an agent's own files say about its turn. An answer at the keyboard, Esc or an error often fires no hook."""

from dataclasses import dataclass

from host.desk.asks import records as asks
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import copies
from host.desk.sessions.records import Session
from host.desk.sessions.states import LIMIT_LIFTED, SessionSettings, Signal, State
from host.desk.usage.readings import Reading
from host.store.sql import Reader

# The file and the hook that tell of one change come in either order, and the hook says more.
HOOK_LEAD_S = 2.0
# How long after a failure the hook may come that says only that the turn, or the session, is over.
TRAILING_HOOK_S = 10.0
ANSWERED = "it was answered at the keyboard"
BUSY = (State.WORKING, State.WAITING, State.STALE)


@dataclass(frozen=True)
class FileStatus:
    """The last that its files say: `working`, `waiting` at a dialog, `done`, `error`, `limited` or `idle`.

    `idle` is any other end of a turn, and one of which the files do not say how it came.
    """

    state: State
    since: float  # when that began; for `working`, the start of the turn or the end of its last dialog
    interrupted: bool = False  # with `idle`: a person stopped the turn, so there is no hook to wait for
    detail: str = ""  # every token can read it, so none of the agent's words
    resets_at: float | None = None
    message: str | None = None  # what the agent said last in a turn that is over
    # From a file that its own process rewrites at each change, so that it holds however old it is.
    is_current: bool = False
    has_commands: bool = False  # with `idle`: only commands still run in the background


class AgentFiles:
    """A file that is missing or not understood says nothing. Each is asked every second, so it must cache."""

    def status(self, session: Session) -> FileStatus | None:
        return None

    def title(self, session: Session) -> str | None:
        return None

    def activity(self, session: Session) -> str | None:
        """What a session that is at work is doing, if its hooks do not say."""
        return None

    def usage(self, session: Session, since: float) -> Reading | None:
        """Its figures, also once it has ended. The totals less `began_with` are what it spent after `since`.

        That is when Andon first heard of it, or of its being resumed. The watch names the counter.
        """
        return None

    def results(self, ask: Ask) -> list[float]:
        """When each call with the ask's `ref` got its result, be it a refusal."""
        return []


@dataclass(frozen=True)
class Verdict:
    signal: Signal
    evidence: str
    status: FileStatus | None = None  # of a turn that is over


def after_keyboard(reader: Reader, files: AgentFiles, session: Session, ask: Ask) -> Signal | None:
    """If the person has answered this ask in its terminal, what became of its session."""
    if not ask.transcript:
        return None
    # A subagent's dialog may not be up yet, so that none is up says nothing about its request.
    status = files.status(session) if ask.transcript == session.transcript else None
    if (
        status
        and status.state is not State.WAITING
        and status.since > ask.created_at
        and is_own(reader, session, status)
    ):
        return Signal.ANSWERED if status.state is State.WORKING else Signal.INTERRUPTED
    # A copy in another terminal makes up a result for each call that it finds without one.
    if not (results := files.results(ask)) or copies.others(reader, session, ask.created_at):
        return None
    # Identical calls cannot be told apart. Their results go to the asks that are closed, and then to the oldest.
    ahead = [twin for twin in asks.twins(reader, ask) if _rank(twin) < _rank(ask)]
    began_at = min(each.created_at for each in (ask, *ahead))
    return Signal.ANSWERED if sum(at > began_at for at in results) > len(ahead) else None


def is_own(reader: Reader, session: Session, status: FileStatus) -> bool:
    """Of two sessions that write one transcript, it can be about either, unless only one has a turn."""
    others = [] if status.is_current else copies.others(reader, session, status.since)
    return not others or (session.state in BUSY and not any(state in BUSY for state in others))


def failed_before_its_end(reader: Reader, session: Session, status: FileStatus) -> bool:
    is_last_word = status.state is State.ERROR and abs(session.since - status.since) < TRAILING_HOOK_S
    return is_last_word and not any(state in BUSY for state in copies.others(reader, session, status.since))


def _rank(ask: Ask) -> tuple[bool, float, str]:
    return ask.state is AskState.OPEN, ask.created_at, ask.id


def judge_status(session: Session, status: FileStatus | None, now: float, settings: SessionSettings) -> Verdict | None:
    """What its files say about a session that has no open ask."""
    if not status or session.firm_ttl or session.ended_on_question or status.since > now + HOOK_LEAD_S:
        return None
    reported_at = session.reported_at or 0
    hook_is_overdue = now - max(status.since, session.since, reported_at) > HOOK_LEAD_S
    is_news = status.since > (session.seen_at if session.state is State.WAITING else reported_at)
    match status.state:
        case State.WORKING if session.state is State.WAITING and is_news:
            return Verdict(Signal.ANSWERED, "its files say that its dialog was answered")
        case State.WORKING if session.state is not State.WORKING and status.since > session.seen_at:
            return Verdict(Signal.BEGAN, "its files say that it is at work")
        case State.WORKING if session.state in (State.WORKING, State.STALE):
            if status.is_current or status.since > session.seen_at:
                return Verdict(Signal.ACTIVE, "its files say that it is at work")
        case State.WAITING if session.state in (State.WORKING, State.STALE) and hook_is_overdue:
            return Verdict(Signal.ASKED, "its files say that a dialog is open")
        case State.IDLE if session.background:
            if status.is_current and not status.has_commands and is_news and hook_is_overdue:
                return Verdict(Signal.FINISHED, "its files say that nothing runs in the background any more", status)
        case State.IDLE if session.state in BUSY and is_news:
            if status.interrupted or hook_is_overdue or session.state is State.WAITING:
                return Verdict(Signal.INTERRUPTED, "its files say that it was interrupted", status)
        case State.DONE if session.state in BUSY and is_news and hook_is_overdue and not session.background:
            return Verdict(Signal.FINISHED, "its files say that its turn is over", status)
        case State.ERROR | State.LIMITED if is_news or _ended_unexplained(session, status):
            return _failure(session, status, now, settings)
    return None


def _ended_unexplained(session: Session, status: FileStatus) -> bool:
    """A hook may follow a failure only to say that the turn is over."""
    return session.state is State.IDLE and status.since > (session.reported_at or 0) - TRAILING_HOOK_S


def _failure(session: Session, status: FileStatus, now: float, settings: SessionSettings) -> Verdict | None:
    if session.evidence == LIMIT_LIFTED and status.since <= session.since:
        return None
    if session.state is status.state and status.since <= session.seen_at:
        return None
    if status.state is State.ERROR:
        return Verdict(Signal.FAILED, "its files say that its turn failed", status)
    if now < (status.resets_at or status.since + settings.resting_ttl_s):
        return Verdict(Signal.HIT_LIMIT, "its files say that it hit a usage limit", status)
    is_running = session.state in (State.WORKING, State.WAITING)
    return Verdict(Signal.INTERRUPTED, "its files say that it hit a limit, which has reset") if is_running else None
